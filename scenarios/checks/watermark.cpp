#include <algorithm>

#include "scenarios/combination.h"
#include "scenarios/generated.h"
#include "scenarios/mismatch.h"
#include "scenarios/oracles/expectations.h"
#include "scenarios/oracles/fault_rules.h"
#include "scenarios/oracles/one_off_runs.h"
#include "scenarios/oracles/watermarks.h"
#include "scenarios/planning.h"

namespace rerunproof::checks {
namespace {

std::optional<Unmet> needs_of_watermark(const Config& config, const Abilities& /*abilities*/) {
  if (!config.watermark.empty()) return std::nullopt;
  return Unmet{"the config has no watermark query", "watermark: select source, upper_bound from watermarks"};
}

Plan plan_watermark(const Oracle& oracle, const PlanOptions& options) {
  Plan plan{.if_none_fires = {"the watermark query gives no bound after the clean run",
                              "Correct the `watermark` query, so that it gives a row after the clean run."}};
  if (!has_watermark(*oracle.clean_run().last_state())) return plan;
  const std::size_t count = oracle.config().batches.size();
  const Scenario clean = after_batches(oracle, count);

  plan.experiments.push_back({clean});
  plan.experiments.back().scenario.steps.push_back({.batch = 0});
  if (count > 1 && is_within_lateness(oracle, {clean.batches[1], clean.batches[0]})) {
    plan.experiments.push_back({in_order(oracle, {1, 0})});
  }
  if (const std::optional<Batch> empty = empty_batch(oracle)) {
    std::vector<Batch> batches = clean.batches;
    batches.push_back(*empty);
    plan.experiments.push_back({.scenario = clean_scenario(batches), .shapes = {{"empty batch", 1}}});
  }
  combine(plan, {{struck_runs}, kills, no_retry}, oracle, options);
  return plan;
}

Judgement judge_watermark(const History& history, const Oracle& oracle) {
  const Scenario& scenario = history.scenario;
  for (std::size_t index = 0; index < history.results.size(); ++index) {
    auto violation = judge_watermark(scenario.steps[index], history.results[index], oracle);
    if (!violation) continue;
    // Only the table of steps knows whether a reused id replaced its batch, which may lower the watermark.
    const Batch& batch = scenario.batches[scenario.steps[index].batch];
    const auto has_its_id = [&](const Batch& other) { return other.id == batch.id; };
    if (std::count_if(scenario.batches.begin(), scenario.batches.end(), has_its_id) > 1) {
      return broken_rule("watermark", history, oracle);
    }
    violation->step = index;
    return violated(*violation);
  }
  return has_unreadable_state(history) ? not_judged("a target could not be read") : held();
}

// A rebuild or a migration may take the watermark apart before it puts it together again.
bool is_of_daily_runs(std::string_view /*owner*/, const Scenario& scenario) { return !strikes_a_one_off_run(scenario); }

}  // namespace

extern const Check kWatermark = {.id = "watermark",
                                 .needs = needs_of_watermark,
                                 .plan = plan_watermark,
                                 .judge = judge_watermark,
                                 .also_judges = is_of_daily_runs};

}  // namespace rerunproof::checks
