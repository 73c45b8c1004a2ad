#pragma once

#include <string>
#include <vector>

namespace rerunproof {

// The bytes of a config, and of each file from which it takes defaults. Throws UsageError.
std::vector<std::string> config_texts(const std::string& file);

}  // namespace rerunproof
