#pragma once

#include <string>
#include <vector>

#include "explore/scheduler.h"
#include "scenarios/saved_case.h"

namespace rerunproof {

struct Confirmed {
  Finding finding;
  SavedCase saved;  // Without its project.
  Tree workspace;   // After the scenario's last step.
};

// What the check finds in a history of this oracle, with row diffs. With `only_key`, just that finding, or failing
// that the first.
std::vector<Confirmed> findings_in(const CachedOracle& oracle, const Check& check, const History& history,
                                   const std::string& only_key = {});

// Writes the workspace to a new folder under `parent`, for a person to look at, and gives its path.
std::string keep_workspace(const WorkerPool& pool, const Tree& workspace, const std::string& parent,
                           const std::string& name);

// The workspace after a history's last step.
Tree workspace_after(const CachedOracle& oracle, const History& history);

// Shrinks each suspect and plays it again from the start, with real faults and no run shared with `oracle`. A suspect
// that never recurs leaves its check in doubt.
std::vector<Confirmed> confirm(const CachedOracle& oracle, const std::vector<PlannedCheck>& checks,
                               const Volatiles& volatiles, const Progress& progress, RunTally& tally);

}  // namespace rerunproof
