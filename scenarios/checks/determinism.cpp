// Two clean runs give the same rows.
#include "scenarios/variation.h"

namespace rerunproof::checks {
namespace {

Plan plan(const Oracle& oracle, const PlanOptions& /*options*/) {
  return {.experiments = {{oracle.second_clean_run()}}};
}

}  // namespace

extern const Check kDeterminism = {
    .id = "determinism", .plan = plan, .judge = judge_variation, .phase = Phase::Replays, .sees_variation = true};

}  // namespace rerunproof::checks
