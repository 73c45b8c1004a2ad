#include <algorithm>

#include "scenarios/oracles/expectations.h"
#include "scenarios/planning.h"

namespace rerunproof::checks {
namespace {

constexpr std::size_t kOldBatchesReplayed = 4;

Plan plan_replay(const Oracle& oracle, const PlanOptions& options) {
  const std::size_t count = oracle.config().batches.size();
  Plan plan;
  const auto add = [&](std::size_t published, const std::vector<Step>& replays) {
    Scenario scenario = after_batches(oracle, published);
    scenario.steps.insert(scenario.steps.end(), replays.begin(), replays.end());
    plan.experiments.push_back({scenario});
  };
  add(1, {{.batch = 0}, {.batch = 0}});
  if (count > 1) add(count, {{.batch = count - 1}, {.batch = count - 1}});
  plan.experiments.back().swept_steps = count + 1;
  const std::size_t old = options.exhaustive ? count - 1 : std::min(count - 1, kOldBatchesReplayed);
  for (std::size_t batch = 0; batch < old; ++batch) add(count, {{.batch = batch}});
  add(count, {{.batch = count - 1, .attempt = Attempt::New}});
  return plan;
}

Judgement judge_replay(const History& history, const Oracle& oracle) { return broken_rule("replay", history, oracle); }

}  // namespace

extern const Check kReplay = {.id = "replay", .plan = plan_replay, .judge = judge_replay, .plans_unmasked = true};

}  // namespace rerunproof::checks
