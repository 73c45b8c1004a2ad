#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/targets/inspection.h"

namespace rerunproof::cli {

inline constexpr const char* kInspectedHelp = "A database, folder or file, KIND:LOCATION, config:CONFIG or run:CONFIG";

// What an argument of `checksum` or `diff` names. Throws UsageError.
std::unique_ptr<Inspection> inspect(const std::string& argument, const std::vector<std::string>& ignored);

// Returns the exit status of a command that calls inspect(), which may trace processes, as the main thread must not.
int off_the_main_thread(const std::function<int()>& command);

}  // namespace rerunproof::cli
