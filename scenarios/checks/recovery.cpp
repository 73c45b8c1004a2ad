#include <algorithm>

#include "scenarios/oracles/expectations.h"
#include "scenarios/workloads/struck_runs.h"

namespace rerunproof::checks {
namespace {

constexpr std::uint64_t kSecondKills = 8;

Plan plan_recovery(const Oracle& oracle, const PlanOptions& options) { return kills_everywhere(oracle, options, true); }

std::vector<Experiment> follow_up(const History& history, const Oracle& oracle) {
  const Scenario& retried = history.scenario;
  const Step retry = retried.steps.back();
  if (retry.kind != StepKind::Retry) return {};

  Scenario killed_twice = retried;
  killed_twice.steps.back().fault = {FaultKind::Kill, Aim::NewStates, kSecondKills};
  killed_twice.steps.push_back(retry);
  const std::size_t next = retry.batch + 1;
  if (next == retried.batches.size()) return {{killed_twice}};

  // What a kill leaves may trouble only the next batch.
  Scenario next_after = retried;
  next_after.steps.push_back({.batch = next});
  const Promises& promises = oracle.config().promises;
  if (promises.on_late != OnLate::Apply || promises.max_lateness) return {{killed_twice}, {next_after}};

  Scenario next_before = retried;
  next_before.steps.back() = {.batch = next};
  next_before.steps.push_back(retry);
  next_before.steps.push_back({.kind = StepKind::RetryIfFailed, .batch = next});
  return {{killed_twice}, {next_after}, {next_before}};
}

Judgement judge_recovery(const History& history, const Oracle& oracle) {
  return broken_rule("recovery", history, oracle);
}

}  // namespace

extern const Check kRecovery = {
    .id = "recovery", .plan = plan_recovery, .judge = judge_recovery, .follow_up = follow_up, .phase = Phase::Kills};

}  // namespace rerunproof::checks
