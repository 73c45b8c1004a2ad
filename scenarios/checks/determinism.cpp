// Two clean runs give the same rows.
#include "scenarios/oracles/variation.h"

namespace rerunproof::checks {
namespace {

Plan plan_determinism(const Oracle& oracle, const PlanOptions& /*options*/) {
  return {.experiments = {{oracle.second_clean_run()}}};
}

}  // namespace

extern const Check kDeterminism = {.id = "determinism",
                                   .plan = plan_determinism,
                                   .judge = judge_variation,
                                   .plans_unmasked = true,
                                   .sees_variation = true};

}  // namespace rerunproof::checks
