#pragma once

#include <string>

#include "model/config.h"

namespace rerunproof {

// A target as written on the command line: KIND:LOCATION, a postgres:// URI, or a path from the current folder whose
// kind is told from its content or, if it has none yet, from its name. Throws UsageError if neither tells.
TargetSpec parse_target(const std::string& text);

}  // namespace rerunproof
