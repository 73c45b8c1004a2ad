#pragma once

#include <string>

namespace rerunproof {

// The file that holds this process's code.
std::string own_program();

// The folder that rerunproof is started from. A release has only launchers there.
std::string program_folder();

// The path of a program or library that is installed beside rerunproof.
std::string helper_path(const std::string& name);

}  // namespace rerunproof
