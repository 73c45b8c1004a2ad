#pragma once

#include <string>

// What the names of files that are not data say.
namespace rerunproof {

// Whether a hidden name is one that readers wait for or read, as _SUCCESS, .done and _metadata are. A temporary file,
// a lock, a checksum and a name with a number that is new on each run are not.
bool is_marker(const std::string& name);

}  // namespace rerunproof
