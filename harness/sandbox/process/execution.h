#pragma once

#include "sandbox/process/intent.h"
#include "sandbox/process/locator.h"
#include "sandbox/process/supervisor.h"

// What an execve needs besides its path.
namespace rerunproof {

// The interpreter that a script's first line names, and its one argument if it has any. Empty for anything else.
std::vector<std::string> interpreter_of(const std::string& location);

// Starts the interpreter as the kernel would, which could neither find it in the mirror nor give it the script's path.
void start_interpreter(const Stop& stop, std::vector<std::string> interpreter, const std::string& location,
                       Intent& intent);

// Puts Launch::preload back into an environment that has lost it.
void keep_preload(const Stop& stop, const Preload& preload, Intent& intent);

}  // namespace rerunproof
