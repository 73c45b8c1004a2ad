#pragma once

#include <string>
#include <string_view>

#include "model/report.h"

// What to do about a run that gave no verdict: a sentence or two, with `backticks` around code.
namespace rerunproof {

// Empty unless the verdict is inconclusive.
std::string next_step(const Report& report);

// For doubt about a whole run, from its message.
std::string next_step_after(std::string_view reason);

}  // namespace rerunproof
