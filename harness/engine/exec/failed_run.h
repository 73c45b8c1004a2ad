#pragma once

#include <string>
#include <utility>

#include "model/error.h"

namespace rerunproof {

class RunNotes;

// Doubt that comes with the pipeline's own last output.
struct FailedRun : Doubt {
  // What the runs so far were refused is often the cause, so it is added to the reason, and gives the next step.
  FailedRun(const std::string& reason, std::string last_output, const RunNotes& notes);

  std::string output;
  std::string next_step;  // Whole sentences, or nothing.
};

}  // namespace rerunproof
