#include "engine/cache/state_cache.h"

#include "engine/exec/aftermath.h"

namespace rerunproof {

bool StateCache::has_masks() const {
  return !reading_.masked.empty() || !reading_.varying.empty() || !executor_.snapshot().config.volatiles.empty();
}

StatePtr StateCache::state_of(const WorldPtr& world, const Equivalence& equivalence) {
  const auto as_stored = [&] {
    return states_.get(equivalence.reader_key(*world), [&] { return enrol(executor_.read(*world, reading_), world); });
  };
  const std::optional<Digest> recovered = equivalence.recovered_reader_key(*world);
  return recovered ? states_.get(*recovered, as_stored) : as_stored();
}

void StateCache::add(const WorldPtr& world, const State& state, const Equivalence& equivalence) {
  states_.get(equivalence.reader_key(*world), [&] { return enrol(state, world); });
}

NoticesPtr StateCache::notices_of(const World& world) {
  const Snapshot& snapshot = executor_.snapshot();
  if (snapshot.config.side_effects.empty()) return nullptr;
  DigestBuilder key;
  for (const std::string& place : snapshot.config.side_effects)
    key.add(world.tree.at(snapshot.layout.paths().in_tree(place)).digest());
  return notices_.get(key.finish(), [&] {
    return std::make_shared<const Notices>(notices_in(snapshot.layout, snapshot.config, *snapshot.store, world));
  });
}

StatePtr StateCache::enrol(State state, const WorldPtr& world) {
  const auto worlds = worlds_.lock();
  state.id = worlds->size();
  worlds->push_back(world);
  return std::make_shared<const State>(std::move(state));
}

}  // namespace rerunproof
