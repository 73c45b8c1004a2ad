#pragma once

#include <vector>

#include "cache/run_cache.h"
#include "explore/failed_run.h"
#include "model/error.h"
#include "model/history.h"

namespace rerunproof {

// One step as it was played, before any state is read.
struct StepTrace {
  StepResult result;
  WorldPtr before;
  WorldPtr after;
  WorldPtr unfaulted;
  Duration took{0};  // By the pipeline's own commands.
};

struct Trace {
  Scenario scenario;  // With each fault's point chosen.
  std::vector<StepTrace> steps;

  // If a fault aims at many points, playing stops before its step. These are that step's recorded commands,
  std::vector<RunPtr> recordings;
  // and these the ones of the last step before it that had a fault.
  std::vector<RunPtr> earlier_recordings;

  bool is_whole() const { return steps.size() == scenario.steps.size(); }
};

// The world after `setup`. Throws FailedRun if that fails.
WorldPtr starting_world(RunCache& runs);

// Plays a scenario's steps in the runs. With `recorded`, steps with no fault are recorded too, and list their data
// files.
Trace perform(RunCache& runs, const Scenario& scenario, bool recorded = false);

// Reads the state after each step.
History history_of(RunCache& runs, const Trace& trace);

}  // namespace rerunproof
