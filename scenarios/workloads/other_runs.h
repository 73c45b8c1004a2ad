#pragma once

#include <vector>

#include "scenarios/workloads/struck_runs.h"

// Workloads besides the samples. Each gives one run, or none if the config has no such thing or it goes wrong even
// with no fault, which is for another check to report.
namespace rerunproof {

std::vector<StruckRun> generated_run(const Oracle& oracle, const PlanOptions& options);
std::vector<StruckRun> late_run(const Oracle& oracle, const PlanOptions& options);
std::vector<StruckRun> run_with_new_column(const Oracle& oracle, const PlanOptions& options);
std::vector<StruckRun> rebuild_run(const Oracle& oracle, const PlanOptions& options);
// The new release's first run, on what the last one wrote.
std::vector<StruckRun> migration_run(const Oracle& oracle, const PlanOptions& options);

}  // namespace rerunproof
