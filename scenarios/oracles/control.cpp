#include "scenarios/oracles/control.h"

#include "scenarios/invariant.h"
#include "scenarios/mismatch.h"
#include "scenarios/oracles/shape.h"

namespace rerunproof {

bool arises_without(const std::function<void(Scenario&)>& remove, const History& history, std::size_t last,
                    Likeness likeness, const Oracle& oracle) {
  using enum Likeness;
  invariant(last < history.results.size(), "a control stands for steps that were played");
  Scenario scenario = history.scenario;
  scenario.steps.resize(last + 1);
  remove(scenario);
  invariant(!scenario.steps.empty(), "a control has a step");
  const auto control = oracle.history_of(scenario);
  const StepResult& seen = history.results[last];
  const StepResult& without = control->results.back();
  const bool exits_alike = likeness == Rows || likeness == Shape || without.exit.succeeded == seen.exit.succeeded;
  const auto same = likeness == Rows || likeness == RowsAndExit ? same_state : same_shape;
  return control->fired() && exits_alike && same(*without.after, *seen.after);
}

}  // namespace rerunproof
