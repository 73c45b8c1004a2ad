#pragma once

#include <string>

namespace rerunproof {

// The path of a program or library that is installed beside rerunproof.
std::string helper_path(const std::string& name);

}  // namespace rerunproof
