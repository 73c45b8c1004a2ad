#pragma once

#include <string>
#include <vector>

namespace rerunproof {

// The project's own files that make its tables, relative to its folder and in the order in which to run them: those
// that a compose file gives its database at the first start, or else the one SQL file that makes the most. If the
// folder has none, they are sought above it, up to the top of its repository.
std::vector<std::string> schema_files(const std::string& folder);

}  // namespace rerunproof
