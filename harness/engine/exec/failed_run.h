#pragma once

#include <string>
#include <utility>

#include "model/error.h"
#include "model/history.h"

namespace rerunproof {

class RunNotes;

// Doubt that comes with the pipeline's own last output.
struct FailedRun : Doubt {
  // What the runs so far were refused is often the cause, so it is added to the reason, and gives the next step.
  FailedRun(const std::string& reason, std::string last_output, const RunNotes& notes, const char* usual_remedy = "");

  std::string output;
  std::string next_step;  // What this run showed, which outranks `remedy`. Whole sentences, or nothing.
};

// The remedy for a command that did not succeed: a longer time limit if it ran out of time, and else `otherwise`.
const char* remedy_for(const Exit& exit, const char* otherwise);

}  // namespace rerunproof
