#pragma once

#include <string>

#include "model/report.h"

// What to do about a run that gave no verdict: a sentence or two, with `backticks` around code.
namespace rerunproof {

// Empty unless the verdict is inconclusive.
std::string next_step(const Report& report);

// For doubt about a whole run that has no remedy of its own.
inline constexpr const char* kUsualNextStep =
    "Remove that cause and run again. `rerunproof doctor` shows what this machine lacks.";

}  // namespace rerunproof
