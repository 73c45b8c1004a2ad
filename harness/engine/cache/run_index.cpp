#include "engine/cache/run_index.h"
#include <algorithm>

namespace rerunproof {
namespace {

bool serves(Recording made, Recording wanted) {
  return made == wanted || wanted == Recording::None || (wanted == Recording::States && made == Recording::Kills);
}

bool is_ready(const std::shared_future<KnownRunPtr>& run) {
  return run.wait_for(Duration::zero()) == std::future_status::ready;
}

}  // namespace

KnownRunPtr RunIndex::if_it_stands_for(const Entry& entry, const Query& query) const {
  if (!serves(entry.query.recording, query.recording)) return nullptr;
  if (entry.query.key.files == query.key.files) return entry.result.get();
  if (!equivalence_.goes_by_footprint()) return nullptr;
  if (!is_ready(entry.result)) {
    // It is worth the wait only if the command's last run could not have told the two worlds apart.
    const std::shared_ptr<const Footprint> likely = [&] {
      const auto contents = contents_.lock();
      const auto found = contents->latest.find(query.command);
      return found == contents->latest.end() ? nullptr : found->second;
    }();
    if (!entry.query.takes_footprint || (likely && !equivalence_.agree(*entry.query.world, *query.world, *likely)))
      return nullptr;
  }
  const KnownRunPtr known = entry.result.get();
  return known->run.footprint && equivalence_.agree(*known->found, *query.world, *known->run.footprint) ? known
                                                                                                        : nullptr;
}

bool RunIndex::took_one_course(const KnownRun& one, const KnownRun& other) const {
  const Footprint& footprint = *one.run.footprint;
  const WorldPtr foreseen = equivalence_.carried_over(*other.found, other.run.after, *one.found, &footprint);
  const StatePtr expected = states_->state_of(foreseen, equivalence_);
  const StatePtr actual = states_->state_of(one.run.after, equivalence_);
  return one.run.exit.status == other.run.exit.status && expected->unreadable == actual->unreadable &&
         differing_relations(*expected, *actual).empty() &&
         equivalence_.left_alike(*foreseen, *one.run.after, footprint);
}

// Two runs that differ only in a length show whether it matters. Once it has, it is taken to matter in every state. A
// run that found more to be different, such as an empty file, can still show that it does not.
bool RunIndex::ignores_lengths(const Query& query, const Digest& group, const std::vector<KnownRunPtr>& runs) {
  const KnownRun& first = *runs.front();
  const auto files_apart = [&](const World& other) {
    return equivalence_.of_other_lengths(*first.found, other, *first.run.footprint);
  };
  const std::set<std::string> files = files_apart(*query.world);
  const auto tests_them = [&](const KnownRun& other) {
    return std::ranges::includes(files_apart(*other.found), files);
  };
  const auto learn = [&](bool is_same) {
    return contents_.lock()->ignores_lengths.try_emplace(files, true).first->second &= is_same;
  };
  if (tests_them(*runs.back())) return learn(took_one_course(first, *runs.back()));
  std::vector<EntryPtr> others;
  {
    const auto contents = contents_.lock();
    if (const auto known = contents->ignores_lengths.find(files); known != contents->ignores_lengths.end())
      return known->second;
    others = contents->groups[group];
  }
  return std::ranges::any_of(others, [&](const EntryPtr& other) {
    return other && is_ready(other->result) && tests_them(*other->result.get()) &&
           took_one_course(first, *other->result.get()) && learn(true);
  });
}

KnownRunPtr RunIndex::find_or_run(const Query& query, const std::function<Run()>& run) {
  const Digest group = DigestBuilder().add(query.command).add(query.key.stores).finish();
  std::promise<KnownRunPtr> promise;
  std::size_t tried = 0;
  std::vector<KnownRunPtr> at_other_lengths;
  for (;;) {
    std::vector<EntryPtr> untried;
    {
      const auto contents = contents_.lock();
      std::vector<EntryPtr>& entries = contents->groups[group];
      untried.assign(entries.begin() + static_cast<std::ptrdiff_t>(tried), entries.end());
      if (untried.empty()) {
        entries.push_back(std::make_shared<Entry>(Entry{query, promise.get_future().share()}));
        break;
      }
    }
    tried += untried.size();
    for (const EntryPtr& entry : untried) {
      KnownRunPtr known = entry ? if_it_stands_for(*entry, query) : nullptr;
      if (!known) continue;
      if (entry->query.key.files == query.key.files ||
          equivalence_.of_other_lengths(*known->found, *query.world, *known->run.footprint).empty()) {
        return known;
      }
      at_other_lengths.push_back(std::move(known));
    }
    if (!at_other_lengths.empty() && ignores_lengths(query, group, at_other_lengths)) return at_other_lengths[0];
  }

  try {
    auto known = std::make_shared<KnownRun>(KnownRun{query.world, run()});
    const auto& footprint = known->run.footprint;
    const bool has_a_view = footprint && equivalence_.goes_by_footprint() && at_other_lengths.size() < 2;
    known->view = DigestBuilder()
                      .add(group)
                      .add(has_a_view ? equivalence_.view_of(*query.world, *footprint) : query.key.files)
                      .finish();
    if (footprint) contents_.lock()->latest[query.command] = footprint;
    promise.set_value(known);
    return known;
  } catch (...) {
    contents_.lock()->groups[group][tried] = nullptr;
    promise.set_exception(std::current_exception());
    throw;
  }
}

}  // namespace rerunproof
