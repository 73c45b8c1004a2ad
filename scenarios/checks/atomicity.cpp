#include "scenarios/expectations.h"
#include "scenarios/struck_runs.h"

namespace rerunproof::checks {
namespace {

Plan plan(const Baseline& baseline, const PlanOptions& options) { return kills_everywhere(baseline, options, false); }

Judgement judge(const History& history, const Baseline& baseline) {
  return broken_rule("atomicity", history, baseline);
}

}  // namespace

extern const Check kAtomicity = {"atomicity", nullptr, plan, judge};

}  // namespace rerunproof::checks
