#pragma once

#include <string>
#include <vector>

#include "explore/cached_oracle.h"
#include "explore/prove.h"
#include "explore/tally.h"

namespace rerunproof {

struct PlannedCheck {
  const Check* check = nullptr;
  Plan plan;
  std::vector<Experiment> saved;  // From an earlier run. They go first, and their points may be gone.
  bool light = false;             // Runs are slow, so few are spent on shrinking.
};

struct ScheduleOptions {
  Shard shard;
  Progress progress;
};

// Runs and judges the checks' scenarios on all workers, the most different states first.
// No scenario is started once the runs is out of time.
void run_schedule(const CachedOracle& oracle, const std::vector<PlannedCheck>& checks, const ScheduleOptions& options,
                  RunTally& tally);

// Counts a judge's answer for a scenario that was planned, and notes its violations for confirmation. The caller holds
// the tally's mutex.
void add_judgement(CheckTally& tally, const Judgement& judgement, const Experiment& experiment, std::uint64_t order);

}  // namespace rerunproof
