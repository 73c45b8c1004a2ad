#include <fmt/core.h>

#include <algorithm>

#include "scenarios/mismatch.h"
#include "scenarios/narration.h"
#include "scenarios/struck_runs.h"

namespace rerunproof::checks {
namespace {

constexpr std::uint64_t kPauses = 12;

std::optional<Unmet> needs_of_overlap(const Config& config, const Abilities& /*abilities*/) {
  if (config.promises.concurrent) return std::nullopt;
  return Unmet{"overlapping runs are not promised to be safe", "promises: {concurrent: true}"};
}

// The same at light depth, since a race needs its very moment.
Plan plan_overlap(const Oracle& oracle, const PlanOptions& options) {
  Plan plan{.notes = notes_on_struck_runs(oracle, options)};
  const auto add = [&](const StruckRun& run, std::size_t other) {
    const std::uint64_t limit = run.kind == StruckRun::Kind::Further ? 0 : kPauses;
    Scenario scenario = run.retried(
        {.kind = FaultKind::Pause, .aim = Aim::Spread, .limit = limit, .other_batch = other}, StepKind::RetryIfFailed);
    if (other != run.batch()) scenario.steps.push_back({.kind = StepKind::RetryIfFailed, .batch = other});
    plan.experiments.push_back({scenario});
  };
  for (const StruckRun& run : struck_runs(oracle, options)) {
    if (run.kind == StruckRun::Kind::Replay) continue;
    add(run, run.batch());
    if (run.next) add(run, *run.next);
  }
  return plan;
}

Judgement judge_overlap(const History& history, const Oracle& oracle) {
  const Scenario& scenario = history.scenario;
  const auto paused = std::find_if(scenario.steps.begin(), scenario.steps.end(),
                                   [](const Step& step) { return step.fault.kind == FaultKind::Pause; });
  if (paused == scenario.steps.end()) return not_judged("no run was paused");
  const auto serial = [&](std::size_t first, std::size_t second) {
    Scenario in_turn{scenario.batches, {scenario.steps.begin(), paused}};
    in_turn.steps.push_back({.batch = first});
    in_turn.steps.push_back({.batch = second});
    return oracle.history_of(in_turn);
  };
  const auto forwards = serial(paused->batch, paused->fault.other_batch);
  const auto failed_retry =
      std::find_if(history.results.begin() + (paused - scenario.steps.begin()) + 1, history.results.end(),
                   [](const StepResult& result) { return !result.exit.succeeded; });
  const bool all_done = failed_retry == history.results.end();
  const auto explains = [&](const History& order) {
    return (all_done || !order.succeeded()) && same_state(*order.last_state(), *history.last_state());
  };
  if (explains(*forwards) || explains(*serial(paused->fault.other_batch, paused->batch))) return held();

  Violation violation = mismatch(forwards->last_state(), history.last_state()).value_or(Violation{});
  violation.rule = "overlap";
  violation.step =
      all_done ? history.results.size() - 1 : static_cast<std::size_t>(failed_retry - history.results.begin());
  violation.cause = all_done ? Cause::Race : Cause::Stuck;
  violation.summary =
      all_done ? "Two overlapping runs left data that neither order of the two gives"
               : fmt::format("After two runs overlapped, the retry failed ({})", describe(failed_retry->exit));
  return violated(violation);
}

}  // namespace

extern const Check kOverlap = {
    .id = "overlap", .needs = needs_of_overlap, .plan = plan_overlap, .judge = judge_overlap, .phase = Phase::Samples};

}  // namespace rerunproof::checks
