#pragma once

#include <string>

#include "model/config.h"

namespace rerunproof {

// Runs a script as `run` would, in a project of its own, and reads the target. Throws Doubt.
void rehearse(const std::string& script, const TargetSpec& target);

}  // namespace rerunproof
