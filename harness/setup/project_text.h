#pragma once

#include <string>
#include <vector>

#include "model/config.h"

namespace rerunproof {

// The commands, and the names and code of the project's own files, without the libraries that are installed in it.
std::string project_text(const Config& config);

bool mentions_any(const std::string& text, const std::vector<std::string>& signs);

}  // namespace rerunproof
