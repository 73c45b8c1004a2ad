#pragma once

#include <string>
#include <utility>

#include "model/error.h"

namespace rerunproof {

// Doubt that comes with the pipeline's own last output.
struct FailedRun : Doubt {
  FailedRun(const std::string& reason, std::string last_output) : Doubt(reason), output(std::move(last_output)) {}
  std::string output;
};

}  // namespace rerunproof
