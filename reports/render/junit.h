#pragma once

#include <string>

#include "model/report.h"

namespace rerunproof {

// JUnit XML for Jenkins and GitLab. There is one test for each check, and one named whole-run, so that names stay the
// same whatever is found. A violation is a failure, and doubt an error.
std::string render_junit(const Report& report);

}  // namespace rerunproof
