#pragma once

#include <string>
#include <vector>

#include "model/config.h"

namespace rerunproof {

// One thing that a run needs, or would be better for.
struct Symptom {
  enum class Level {
    Fine,
    Limited,   // A run works, and checks less or takes longer.
    Blocking,  // A run could only be inconclusive.
  };
  Level level = Level::Fine;
  std::string subject;
  std::string detail;
  std::string remedy;
};

// Tries each of the machine's abilities for real. `config` may be null; with one, only the tools that it needs are
// tried, and a missing one is blocking.
std::vector<Symptom> examine_machine(const Config* config);

// Looks for the config's programs, and copies its folder. Runs none of its commands, and reaches none of its servers.
std::vector<Symptom> examine_project(const Config& config, const std::vector<std::string>& uncopied);

// Which checks would run, and what would enable the others. A need that only shows in a run is not seen.
std::vector<Symptom> examine_checks(const Config& config);

}  // namespace rerunproof
