#include "scenarios/combination.h"
#include "scenarios/mismatch.h"
#include "scenarios/oracles/expectations.h"
#include "scenarios/oracles/notices.h"

namespace rerunproof::checks {
namespace {

std::optional<Unmet> needs_of_side_effect(const Config& config, const Abilities& /*abilities*/) {
  if (!config.side_effects.empty()) return std::nullopt;
  return Unmet{"the config names no side effects", "side_effects: [outbox/]"};
}

Plan plan_side_effect(const Oracle& oracle, const PlanOptions& options) {
  Plan plan{
      .if_none_fires = {"the pipeline writes nothing under `side_effects`",
                        "List the paths that the pipeline really writes under `side_effects`, or remove that key."}};
  combine(plan, {{struck_runs}, failed_side_effects, retry}, oracle, options);
  combine(plan, {{only_usual_run}, failed_side_effects, retry_then_next_batch}, oracle, options);
  if (!oracle.config().certify) return plan;
  // A certificate must not vouch for notices that were never seen, or never compared.
  const NoticesPtr& sent = oracle.clean_run().results.back().sent;
  if (!sent || sent->empty()) {
    plan.unmet = {"the clean run leaves no notice under `side_effects`"};
  } else if (!are_notices_comparable(oracle)) {
    plan.unmet = {"two clean runs send different notices, so none can be compared"};
  }
  return plan;
}

// The publisher contract asks more than a retry that heals: the run itself must have published its batch.
std::optional<Violation> batch_held_back(const History& history, const Oracle& oracle) {
  for (std::size_t step = 0; step < history.results.size(); ++step) {
    if (history.scenario.steps[step].fault.kind != FaultKind::SideEffects) continue;
    const StepResult& result = history.results[step];
    std::optional<Violation> violation =
        mismatch(result.unfaulted, result.after, lasting_differences(*result.unfaulted, *result.after, oracle));
    if (!violation) continue;
    violation->rule = "side-effect";
    violation->step = step;
    violation->cause = Cause::HeldBackByNotice;
    violation->summary = "When its side effects failed, the batch was not published";
    return violation;
  }
  return std::nullopt;
}

Judgement judge_side_effect(const History& history, const Oracle& oracle) {
  Judgement judgement = broken_rule("side-effect", history, oracle);
  if (!judgement.violations.empty() || !oracle.config().certify) return judgement;
  const std::optional<Violation> violation = batch_held_back(history, oracle);
  return violation ? violated(*violation) : judgement;
}

}  // namespace

extern const Check kSideEffect = {
    .id = "side-effect", .needs = needs_of_side_effect, .plan = plan_side_effect, .judge = judge_side_effect};

}  // namespace rerunproof::checks
