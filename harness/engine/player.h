#pragma once

#include <vector>

#include "engine/session.h"
#include "model/error.h"
#include "model/history.h"

namespace rerunproof {

// One step as it was played, before any state is read.
struct Moment {
  StepResult result;
  WorldPtr before;
  WorldPtr after;
  WorldPtr unfaulted;
  Duration took{0};  // By the pipeline's own commands.
};

struct Performance {
  Scenario scenario;  // With each fault's point chosen.
  std::vector<Moment> moments;

  // If a fault aims at many points, playing stops before its step. These are that step's recorded commands,
  std::vector<RunPtr> recordings;
  // and these the ones of the last step before it that had a fault.
  std::vector<RunPtr> earlier_recordings;

  bool is_whole() const { return moments.size() == scenario.steps.size(); }
};

// The world after `setup`. Throws FailedRun if that fails.
WorldPtr starting_world(Session& session);

// Plays a scenario's steps in the session. With `recorded`, steps with no fault are recorded too, and list their data
// files.
Performance perform(Session& session, const Scenario& scenario, bool recorded = false);

// Reads the state after each step.
History history_of(Session& session, const Performance& performance);

// Doubt that comes with the pipeline's own last output.
struct FailedRun : Doubt {
  FailedRun(const std::string& reason, std::string last_output) : Doubt(reason), output(std::move(last_output)) {}
  std::string output;
};

}  // namespace rerunproof
