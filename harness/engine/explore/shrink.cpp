#include "engine/explore/shrink.h"

#include <algorithm>

#include "scenarios/causes/diagnosis.h"

namespace rerunproof {
namespace {

constexpr std::uint64_t kMostRuns = 300;
constexpr std::uint64_t kMostLightRuns = 20;
constexpr std::uint64_t kMostCandidates = 3000;

const Violation* with_key(const std::vector<Violation>& violations, const std::string& key) {
  const auto found = std::find_if(violations.begin(), violations.end(),
                                  [&](const Violation& each) { return finding_key(each) == key; });
  return found == violations.end() ? nullptr : &*found;
}

Scenario up_to_failure(const CachedOracle& oracle, const Check& check, History history, const std::string& key) {
  const Scenario whole = history.scenario;
  const std::vector<Violation> violations = check.judge(history, oracle).violations;
  const Violation* violation = with_key(violations, key);
  if (violation == nullptr || !whole.reference.empty()) return whole;
  history.scenario.steps.resize(violation->step + 1);
  history.results.resize(violation->step + 1);
  return with_key(check.judge(history, oracle).violations, key) != nullptr ? history.scenario : whole;
}

}  // namespace

Shrunk shrink(const CachedOracle& oracle, const Check& check, const Experiment& failing, const std::string& key,
              bool is_light) {
  Shrunk shrunk{failing.scenario, key};
  if (failing.scenario.apart) return shrunk;
  // Counted for this thread alone, so that what other workers do meanwhile does not change the result.
  const std::uint64_t last_run = Budget::runs_by_this_thread() + (is_light ? kMostLightRuns : kMostRuns);
  try {
    Shrinks candidates = failing.shrinks ? failing.shrinks() : Shrinks();
    for (std::uint64_t tried = 0; candidates && tried < kMostCandidates && Budget::runs_by_this_thread() < last_run;
         ++tried) {
      const std::optional<Experiment> candidate = candidates();
      if (!candidate) break;
      if (candidate->scenario.steps.empty()) continue;
      const auto history = oracle.history_of(candidate->scenario);
      const std::vector<Violation> violations =
          history->fired() ? check.judge(*history, oracle).violations : std::vector<Violation>();
      if (violations.empty()) continue;
      shrunk = {history->scenario,
                with_key(violations, shrunk.key) != nullptr ? shrunk.key : finding_key(violations.front())};
      candidates = candidate->shrinks ? candidate->shrinks() : Shrinks();
    }
    shrunk.scenario = up_to_failure(oracle, check, *oracle.history_of(shrunk.scenario), shrunk.key);
  } catch (const OutOfTime&) {
    // The smallest so far will do.
  }
  return shrunk;
}

}  // namespace rerunproof
