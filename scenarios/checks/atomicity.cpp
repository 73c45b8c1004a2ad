#include "scenarios/oracles/expectations.h"
#include "scenarios/workloads/struck_runs.h"

namespace rerunproof::checks {
namespace {

Plan plan_atomicity(const Oracle& oracle, const PlanOptions& options) {
  return kills_everywhere(oracle, options, false);
}

Judgement judge_atomicity(const History& history, const Oracle& oracle) {
  return broken_rule("atomicity", history, oracle);
}

}  // namespace

extern const Check kAtomicity = {
    .id = "atomicity", .plan = plan_atomicity, .judge = judge_atomicity, .phase = Phase::Kills};

}  // namespace rerunproof::checks
