// The new release works on what the last one wrote, or left when it was killed.
#include <fmt/core.h>

#include <algorithm>

#include "model/error.h"
#include "scenarios/generated_runs.h"
#include "scenarios/mismatch.h"
#include "scenarios/narration.h"
#include "scenarios/oracles/control.h"
#include "scenarios/oracles/expectations.h"
#include "scenarios/oracles/publications.h"
#include "scenarios/planning.h"

namespace rerunproof::checks {
namespace {

std::optional<Unmet> needs_of_upgrade(const Config& config, const Abilities& /*abilities*/) {
  if (config.previous) return std::nullopt;
  return Unmet{"the config does not name the last release", "previous: ./last-release/load {input}"};
}

void start_with_previous(Scenario& scenario, std::size_t count) {
  for (std::size_t step = 0; step < count; ++step) scenario.steps[step].stage = Stage::Previous;
}

// The last release has `count` batches, and the new one takes the `extra` steps and then the next batch.
Scenario handed_over(const Oracle& oracle, std::size_t count, const std::vector<Step>& extra = {}) {
  Scenario scenario = after_batches(oracle, std::min(count + 1, oracle.config().batches.size()));
  start_with_previous(scenario, count);
  scenario.steps.insert(scenario.steps.begin() + static_cast<std::ptrdiff_t>(count), extra.begin(), extra.end());
  return scenario;
}

// Otherwise every scenario would be a clean run of the new release, and pass.
void require_working_previous(const Oracle& oracle, std::size_t count) {
  Scenario alone = after_batches(oracle, count);
  start_with_previous(alone, count);
  const auto history = oracle.history_of(alone);
  for (std::size_t step = 0; step < count; ++step) {
    const Exit& exit = history->results[step].exit;
    if (!exit.succeeded)
      throw Doubt(fmt::format("`previous` failed on batch {} ({})", alone.batches[step].id, describe(exit)));
  }
  const auto changes_data = [](const StepResult& result) { return result.before->whole != result.after->whole; };
  if (std::ranges::none_of(history->results, changes_data)) throw Doubt("`previous` changes nothing in any target");
}

Plan plan_upgrade(const Oracle& oracle, const PlanOptions& options) {
  const Config& config = oracle.config();
  const std::size_t all = config.batches.size();
  const std::size_t old = std::max<std::size_t>(all - 1, 1);
  require_working_previous(oracle, old);

  Plan plan{.experiments = {{handed_over(oracle, old, {{.batch = old - 1}})}}};
  if (all > 1) plan.experiments.push_back({handed_over(oracle, old)});
  if (old > 1 && config.promises.on_late == OnLate::Apply && config.promises.order == BatchOrder::Any)
    plan.experiments.push_back({handed_over(oracle, old, {{.batch = 0}})});
  // Generated batches update what the last release wrote, which the samples may never do.
  PlanOptions once = options;
  once.cases = 1;
  for (Experiment& each :
       generated_runs(oracle, once, [all](Scenario& scenario) { start_with_previous(scenario, all); }))
    plan.experiments.push_back(std::move(each));

  const std::size_t usual = std::min<std::size_t>(all - 1, 1);
  for (std::size_t batch = options.light ? usual : 0; batch <= usual; ++batch) {
    Scenario killed = handed_over(oracle, batch + 1, {{.kind = StepKind::Retry, .batch = batch}});
    killed.steps[batch].fault = {FaultKind::Kill, Aim::Everywhere};
    plan.experiments.push_back({killed});
  }
  return plan;
}

void remove_previous(Scenario& scenario) {
  for (Step& step : scenario.steps) {
    step.stage = Stage::Run;
    if (step.fault.point.stage == Stage::Previous) step.fault.point.stage = Stage::Run;
  }
}

std::optional<Violation> wrong_after_upgrade(const StepResult& result, const StatePtr& clean, const std::string& who,
                                             const Oracle& oracle) {
  if (!result.exit.succeeded) {
    return Violation{.cause = result.exit.timed_out ? Cause::Hang : Cause::UpgradeFails,
                     .summary = fmt::format("{} failed ({})", who, describe(result.exit))};
  }
  auto violation = mismatch(clean, result.after, lasting_differences(*clean, *result.after, oracle));
  if (!violation) return violation;
  violation->cause = Cause::UpgradeDiffers;
  violation->summary = who + (result.after->unreadable ? " left a target that cannot be read" : " left the wrong data");
  return violation;
}

Judgement judge_upgrade(const History& history, const Oracle& oracle) {
  const Scenario& scenario = history.scenario;
  Publications published(scenario);
  for (std::size_t index = 0; index < history.results.size(); ++index) {
    const Step& step = scenario.steps[index];
    const StepResult& result = history.results[index];
    const bool is_new = !published.has(step.batch);
    published.publish(step.batch);
    if (step.stage == Stage::Previous) {
      if (!step.fault && !result.exit.succeeded) return not_judged("`previous` failed on a batch");
      continue;
    }
    // A release may skip a batch that it knows, and migrate only when there is work.
    const bool is_skipped = !is_new && result.exit.succeeded && result.before->whole == result.after->whole;
    if ((is_skipped && index + 1 < history.results.size()) || refused_an_empty_batch(history, index, oracle)) continue;
    const auto clean = oracle.clean(published.batches());
    if (!clean->results.back().exit.succeeded) return not_judged(kNoReference);
    const char* deed = is_new ? "batch" : step.kind == StepKind::Retry ? "the retry of batch" : "a replay of batch";
    const std::string who = fmt::format("On what `previous` had left, {} {}", deed, scenario.batches[step.batch].id);
    std::optional<Violation> violation = wrong_after_upgrade(result, clean->last_state(), who, oracle);
    if (!violation) continue;
    if (arises_without(remove_previous, history, index, Likeness::RowsAndExit, oracle))
      return not_judged("the new release goes wrong in the same way on its own data");
    violation->rule = "upgrade";
    violation->step = index;
    return violated(*violation);
  }
  return held();
}

}  // namespace

extern const Check kUpgrade = {
    .id = "upgrade", .needs = needs_of_upgrade, .plan = plan_upgrade, .judge = judge_upgrade};

}  // namespace rerunproof::checks
