#include "scenarios/expectations.h"
#include "scenarios/struck_runs.h"

namespace rerunproof::checks {
namespace {

constexpr std::uint64_t kPoints = 12;
constexpr std::uint64_t kFewPoints = 4;
constexpr std::uint64_t kLightPoints = 2;

Plan plan(const Oracle& oracle, const PlanOptions& options) {
  using enum FaultKind;
  if (options.light) {
    const std::vector<Fault> faults = {{Terminate, Aim::Few, kLightPoints},
                                       {Interrupt, Aim::Few, kLightPoints},
                                       {KillParent, Aim::Few, kLightPoints},
                                       {KillChild, Aim::Spread}};
    return retried_faults(oracle, options, StepKind::RetryIfFailed, {faults, {faults.front()}, {faults.front()}});
  }
  const std::vector<Fault> faults = {{Terminate, Aim::Spread, kPoints},
                                     {Interrupt, Aim::Few, kFewPoints},
                                     {KillParent, Aim::Few, kFewPoints},
                                     {KillChild, Aim::Spread, kPoints}};
  return retried_faults(oracle, options, StepKind::RetryIfFailed,
                        {.faults = faults, .further = {{Terminate, Aim::Spread}, {KillChild, Aim::Spread}}});
}

Judgement judge(const History& history, const Oracle& oracle) { return broken_rule("interrupt", history, oracle); }

}  // namespace

extern const Check kInterrupt = {.id = "interrupt", .plan = plan, .judge = judge, .phase = Phase::Samples};

}  // namespace rerunproof::checks
