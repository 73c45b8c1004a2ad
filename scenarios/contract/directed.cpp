#include "scenarios/contract/machine.h"
#include "scenarios/contract/script.h"

namespace rerunproof::contract {
namespace {

constexpr std::int64_t kOneDay = 86'400;
constexpr unsigned kLargeBatch = 1'200;  // Past the page sizes that loaders like: 100, 500, 1,000.
// Each falls in another state. A sound publisher has fewer states than this, unless it has many side effects.
constexpr unsigned kKillsInLargeBatch = 16;

// The same keys and versions in every dataset.
PlannedBatch draft_of(const Mapping& mapping, const std::string& id,
                      const std::vector<std::pair<unsigned, std::int64_t>>& versions, unsigned parts = 1) {
  PlannedBatch draft{.id = id, .parts = parts};
  for (std::size_t dataset = 0; dataset < mapping.datasets.size(); ++dataset) {
    for (const auto& [key, second] : versions) draft.changes.push_back({dataset, key, second});
  }
  return draft;
}

}  // namespace

std::vector<Experiment> directed_experiments(const Mapping& mapping, const PlanOptions& options) {
  const Salt salt = DigestBuilder().add(options.seed).finish().low | 1U;
  std::vector<Experiment> experiments;
  const auto add = [&](const auto& write) {
    Script script(mapping, salt);
    write(script);
    experiments.push_back({script.scenario()});
  };
  const PlannedBatch first = draft_of(mapping, "first", {{0, 40 * kOneDay}, {1, 40 * kOneDay + 1}});
  const PlannedBatch late = draft_of(mapping, "late", {{0, 0}, {2, kOneDay}});
  add([&](Script& script) {
    script.publish(first);
    script.publish(late);
    script.publish({.id = "empty"});
    script.publish(draft_of(mapping, "mixed", {{1, 40 * kOneDay + 2}, {3, 9}, {3, 8}, {3, 9}, {0, 40 * kOneDay}}, 2));
  });
  add([&](Script& script) {
    script.publish(first);
    script.replay(first);
    script.publish_renamed(first);
    script.publish({"same-records", first.changes});
  });
  add([&](Script& script) {
    script.publish(first);
    script.publish(draft_of(mapping, first.id, {{0, 40 * kOneDay}, {1, 40 * kOneDay + 2}}));
    script.replay(first);
  });
  add([&](Script& script) { script.publish_with_stray(first); });
  add([&](Script& script) {
    script.publish(first);
    for (unsigned flaw = 0; flaw < kFlawCount; ++flaw) {
      script.publish_flawed(late, static_cast<Flaw>(flaw), flaw % mapping.datasets.size());
    }
    script.publish(late);
  });
  add([&](Script& script) { script.kill_and_retry(first, {FaultKind::Kill, Aim::Few, 2}); });
  PlannedBatch large{.id = "large"};
  for (unsigned key = 0; key < kLargeBatch; ++key) large.changes.push_back({0, key, key});
  add([&](Script& script) { script.publish(large); });
  // A loader that commits every so many rows is atomic on any batch that is smaller.
  add([&](Script& script) { script.kill(large, {FaultKind::Kill, Aim::Few, kKillsInLargeBatch}); });
  return experiments;
}

}  // namespace rerunproof::contract
