#include "scenarios/oracles/one_off_runs.h"

#include <fmt/core.h>

#include <algorithm>

#include "scenarios/invariant.h"
#include "scenarios/mismatch.h"
#include "scenarios/narration.h"
#include "scenarios/oracles/fault_rules.h"
#include "scenarios/oracles/shape.h"

namespace rerunproof {
namespace {

std::size_t first_struck(const Scenario& scenario) {
  const auto is_struck = [](const Step& step) { return static_cast<bool>(step.fault); };
  return static_cast<std::size_t>(std::ranges::find_if(scenario.steps, is_struck) - scenario.steps.begin());
}

std::optional<Violation> unlike_unfaulted(const StatePtr& unfaulted, const StepResult& result, const std::string& who,
                                          const Oracle& oracle) {
  if (!result.exit.succeeded) {
    return Violation{.cause = result.exit.timed_out ? Cause::Hang : Cause::Stuck,
                     .summary = fmt::format("{} failed ({})", who, describe(result.exit))};
  }
  // What only such a run writes, such as a log of migrations, has not been seen in two clean runs and may vary.
  std::vector<std::string> names = differing_relations(*unfaulted, *result.after);
  std::erase_if(names, [&](const auto& name) { return relation_in(*oracle.clean_run().last_state(), name).rows == 0; });
  std::optional<Violation> wrong = mismatch(unfaulted, result.after, names);
  if (wrong) wrong->summary = who + " left the wrong data";
  return with_shape(std::move(wrong), *unfaulted, *result.after, who, oracle);
}

}  // namespace

bool strikes_a_one_off_run(const Scenario& scenario) {
  const std::size_t struck = first_struck(scenario);
  if (struck == 0 || struck == scenario.steps.size()) return false;
  const Stage stage = scenario.steps[struck].stage;
  return stage == Stage::Rebuild || (stage == Stage::Run && scenario.steps[struck - 1].stage == Stage::Previous);
}

Judgement judge_one_off_run(const History& history, const Oracle& oracle) {
  const std::vector<Step>& steps = history.scenario.steps;
  invariant(strikes_a_one_off_run(history.scenario), "a rebuild or a migration was struck");
  const std::size_t struck = first_struck(history.scenario);
  const FaultKind fault = steps[struck].fault.kind;
  const char* run = steps[struck].stage == Stage::Rebuild ? "`rebuild`" : "the new release's first run";
  for (std::size_t index = struck; index < steps.size() && steps[index].batch == steps[struck].batch; ++index) {
    const StepResult& result = history.results[index];
    if (!result.ran || (steps[index].fault && !result.exit.succeeded)) continue;
    const std::string who = fmt::format("After {} {}{}", describe(fault), index == struck ? "" : "the retry of ", run);
    std::optional<Violation> violation = unlike_unfaulted(history.results[struck].unfaulted, result, who, oracle);
    if (!violation) continue;
    if (index == struck && violation->cause != Cause::WrongShape) violation->cause = Cause::FalseSuccess;
    violation->rule = recovery_rule(fault);
    violation->step = index;
    return violated(*violation);
  }
  return held();
}

}  // namespace rerunproof
