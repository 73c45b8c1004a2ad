#pragma once

#include <vector>

#include "scenarios/check.h"
#include "scenarios/faults/continuations.h"
#include "scenarios/faults/faults.h"
#include "scenarios/workloads/struck_runs.h"

namespace rerunproof {

// One row of a check: the faults strike each run of the workloads, and the continuation follows.
struct Combination {
  std::vector<Workload> workloads;
  Faults faults;
  Continuation continuation;
  std::vector<FollowUp> follow_ups = {};
  bool is_charted = false;  // The report has a timeline for each run.
};

// Adds the row's experiments to the plan.
void combine(Plan& plan, const Combination& row, const Oracle& oracle, const PlanOptions& options);

}  // namespace rerunproof
