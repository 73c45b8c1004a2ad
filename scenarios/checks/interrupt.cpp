#include "scenarios/oracles/expectations.h"
#include "scenarios/workloads/struck_runs.h"

namespace rerunproof::checks {
namespace {

constexpr std::uint64_t kSignals = 12;
constexpr std::uint64_t kFewSignals = 4;
constexpr std::uint64_t kLightSignals = 2;
constexpr std::uint64_t kOutputsOfAProgram = 3;

Plan plan_signals(const Oracle& oracle, const PlanOptions& options) {
  using enum FaultKind;
  if (options.light) {
    const std::vector<Fault> faults = {{Terminate, Aim::Few, kLightSignals},
                                       {Interrupt, Aim::Few, kLightSignals},
                                       {KillParent, Aim::Few, kLightSignals},
                                       {KillChild, Aim::Spread}};
    return retried_faults(oracle, options, StepKind::RetryIfFailed, {faults, {faults.front()}, {faults.front()}});
  }
  const std::vector<Fault> faults = {{Terminate, Aim::Spread, kSignals},
                                     {Interrupt, Aim::Few, kFewSignals},
                                     {KillParent, Aim::Few, kFewSignals},
                                     {KillChild, Aim::Spread, kSignals}};
  return retried_faults(oracle, options, StepKind::RetryIfFailed,
                        {.faults = faults, .further = {{Terminate, Aim::Spread}, {KillChild, Aim::Spread}}});
}

// A child that only reads has no point of its own but its output. The rerun shows whether rows are lost for good.
Plan plan_interrupt(const Oracle& oracle, const PlanOptions& options) {
  Plan plan = plan_signals(oracle, options);
  const Fault kill = {FaultKind::KillReader, Aim::Spread, options.light ? 1 : kOutputsOfAProgram};
  plan.experiments.push_back({usual_run(oracle).retried(kill)});
  return plan;
}

Judgement judge_interrupt(const History& history, const Oracle& oracle) {
  return broken_rule("interrupt", history, oracle);
}

}  // namespace

extern const Check kInterrupt = {
    .id = "interrupt", .plan = plan_interrupt, .judge = judge_interrupt, .phase = Phase::Samples};

}  // namespace rerunproof::checks
