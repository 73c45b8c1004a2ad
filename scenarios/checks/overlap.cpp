#include <fmt/core.h>

#include <algorithm>

#include "model/fault_type.h"
#include "scenarios/mismatch.h"
#include "scenarios/narration.h"
#include "scenarios/oracles/control.h"
#include "scenarios/oracles/notices.h"
#include "scenarios/workloads/struck_runs.h"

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
        {.kind = FaultKind::Pause, .aim = Aim::Spread, .limit = limit, .other_batch = other}, oracle.config());
    if (other != run.batch()) scenario.steps.push_back({.kind = StepKind::RetryIfFailed, .batch = other});
    plan.experiments.push_back({scenario});
  };
  for (const StruckRun& run : struck_runs(oracle, options)) {
    if (run.kind == StruckRun::Kind::Replay) continue;
    add(run, run.batch());
    if (run.next) add(run, *run.next);
  }
  const StruckRun usual = usual_run(oracle);
  const Fault orphan = {.kind = FaultKind::Orphan, .aim = Aim::Spread, .other_batch = usual.batch()};
  plan.experiments.push_back({usual.retried(orphan, oracle.config())});
  return plan;
}

// A retry that goes wrong even once the children have ended is for `interrupt` to report.
bool is_wrong_after_waiting_too(const History& history, std::size_t paused, const Oracle& oracle) {
  const auto wait = [paused](Scenario& scenario) {
    Fault& fault = scenario.steps[paused].fault;
    fault = {.kind = FaultKind::KillParent, .point = fault.point};
  };
  return arises_without(wait, history, history.results.size() - 1, Likeness::RowsAndExit, oracle);
}

// The steps before the pause, and then these batches, with no overlap.
std::shared_ptr<const History> in_turn(const Scenario& scenario, std::size_t paused,
                                       const std::vector<std::size_t>& batches, const Oracle& oracle) {
  Scenario serial{scenario.batches, scenario.steps};
  serial.steps.resize(paused);
  for (const std::size_t batch : batches) serial.steps.push_back({.batch = batch});
  return oracle.history_of(serial);
}

Judgement judge_overlap(const History& history, const Oracle& oracle) {
  const Scenario& scenario = history.scenario;
  const auto paused = static_cast<std::size_t>(
      std::ranges::find_if(scenario.steps, [](const Step& step) { return pauses(step.fault); }) -
      scenario.steps.begin());
  if (paused == scenario.steps.size()) return not_judged("no run was paused");
  const std::size_t one = scenario.steps[paused].batch;
  const Fault& fault = scenario.steps[paused].fault;
  const bool is_orphan = fault.kind == FaultKind::Orphan;
  std::size_t step = paused + 1;
  while (step < history.results.size() && history.results[step].exit.succeeded) ++step;
  const bool all_done = step == history.results.size();
  if (all_done) --step;

  // A killed run and its retry may count as one run, or as two.
  const auto expected =
      in_turn(scenario, paused, is_orphan ? std::vector{one} : std::vector{one, fault.other_batch}, oracle);
  const auto explains = [&](const History& order) {
    return (all_done || !order.succeeded()) && same_state(*order.last_state(), *history.last_state());
  };
  const auto order = explains(*expected) ? expected : in_turn(scenario, paused, {fault.other_batch, one}, oracle);
  if (explains(*order)) {
    const NoticesPtr& sent = history.results.back().sent;
    Judgement judgement =
        sent && all_done ? judge_notices(*order->results.back().sent, *sent, fault.kind, oracle) : held();
    for (Violation& violation : judgement.violations) violation.step = step;
    return judgement;
  }
  if (is_orphan && is_wrong_after_waiting_too(history, paused, oracle))
    return not_judged("the retry goes wrong in the same way once the orphan has ended");

  Violation violation = mismatch(expected->last_state(), history.last_state()).value_or(Violation{});
  violation.rule = "overlap";
  violation.step = step;
  violation.cause = !all_done ? Cause::Stuck : is_orphan ? Cause::OrphanRace : Cause::Race;
  violation.summary =
      !all_done ? fmt::format("After two runs overlapped, the retry failed ({})", describe(history.results[step].exit))
      : is_orphan ? "A retry that started beside the killed run's child left the wrong data"
                  : "Two overlapping runs left data that neither order of the two gives";
  return violated(violation);
}

}  // namespace

extern const Check kOverlap = {
    .id = "overlap", .needs = needs_of_overlap, .plan = plan_overlap, .judge = judge_overlap};

}  // namespace rerunproof::checks
