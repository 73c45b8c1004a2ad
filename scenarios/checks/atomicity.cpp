#include "scenarios/expectations.h"
#include "scenarios/struck_runs.h"

namespace rerunproof::checks {
namespace {

Plan plan(const Oracle& oracle, const PlanOptions& options) { return kills_everywhere(oracle, options, false); }

Judgement judge(const History& history, const Oracle& oracle) { return broken_rule("atomicity", history, oracle); }

}  // namespace

extern const Check kAtomicity = {.id = "atomicity", .plan = plan, .judge = judge, .phase = Phase::Kills};

}  // namespace rerunproof::checks
