#include "scenarios/expectations.h"
#include "scenarios/struck_runs.h"

namespace rerunproof::checks {
namespace {

std::optional<Unmet> needs_of_side_effect(const Config& config, const Abilities& /*abilities*/) {
  if (!config.side_effects.empty()) return std::nullopt;
  return Unmet{"the config names no side effects", "side_effects: [outbox/]"};
}

Plan plan_side_effect(const Oracle& oracle, const PlanOptions& options) {
  Plan plan = retried_faults(oracle, options, StepKind::Retry, {.faults = {Fault{FaultKind::SideEffects}}});
  plan.if_none_fires = "the pipeline writes nothing under `side_effects`";
  return plan;
}

Judgement judge_side_effect(const History& history, const Oracle& oracle) {
  return broken_rule("side-effect", history, oracle);
}

}  // namespace

extern const Check kSideEffect = {.id = "side-effect",
                                  .needs = needs_of_side_effect,
                                  .plan = plan_side_effect,
                                  .judge = judge_side_effect,
                                  .phase = Phase::Samples};

}  // namespace rerunproof::checks
