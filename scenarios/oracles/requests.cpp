#include "scenarios/oracles/requests.h"

#include "scenarios/narration.h"
#include "scenarios/oracles/expectations.h"

namespace rerunproof {
namespace {

// Whether a run that went on after its fault did something twice, as against leaving something out.
bool repeats_work(const Violation& violation, const Point& point, const StepResult& result) {
  const Relation& right = relation_in(*result.unfaulted, violation.relation);
  const Relation& found = relation_in(*result.after, violation.relation);
  if (found.digest == relation_in(*result.before, violation.relation).digest) return false;
  const bool misses_a_delete = point.removes && point.moment == Moment::Before;
  return found.rows > right.rows ? !misses_a_delete : found.rows == right.rows && point.moment == Moment::After;
}

}  // namespace

Judgement judge_failed_request(const History& history, const Oracle& oracle) {
  Judgement judgement = broken_rule("connection", history, oracle);
  for (Violation& violation : judgement.violations) {
    const Fault& fault = history.scenario.steps[violation.step].fault;
    if (!fault || (violation.cause != Cause::FalseSuccess && violation.cause != Cause::DoubledRows)) continue;
    const bool repeats = repeats_work(violation, fault.point, history.results[violation.step]);
    violation.cause = repeats ? Cause::RepeatedRequest : Cause::IgnoredFailure;
    violation.summary = "After " + describe(fault.kind) + " the run " +
                        (repeats ? "did some of its work twice" : "went on") + ", and reported success";
  }
  return judgement;
}

}  // namespace rerunproof
