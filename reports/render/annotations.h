#pragma once

#include <string>

#include "model/report.h"

namespace rerunproof {

// GitHub Actions workflow commands, one a line: an error for each cause of a red gate, a warning for each known or
// waived finding, and a notice for each fix or moved metric.
std::string render_annotations(const Report& report);

}  // namespace rerunproof
