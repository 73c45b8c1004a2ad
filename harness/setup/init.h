#pragma once

#include <string>
#include <vector>

#include "engine/explore/prove.h"
#include "setup/draft.h"

namespace rerunproof {

struct InitOptions {
  std::string folder;
  std::vector<std::string> command;   // May be empty in a dbt project.
  std::vector<TargetSpec> targets;    // If empty, they are discovered.
  std::vector<std::string> uncopied;  // As in ProofOptions.
  Progress progress;
  std::string setup;               // A script, if any.
  std::vector<TargetSpec> copies;  // Real databases, with whose schemas their throwaways start.
};

// Runs the command in scratch copies, and gives a config whose clean run has been seen to work and to change a target.
// Changes nothing in the folder. Throws Doubt, with the pipeline's last output, if no such config is found.
Draft draft_config(const InitOptions& options);

}  // namespace rerunproof
