#pragma once

#include <optional>
#include <string>

#include "sandbox/workspace/tree.h"

namespace rerunproof {

// Of a file's bytes alone. Takes constant time.
Digest content_digest(const Tree& file);

// The same digest for a file on disk, which is read in full. Nothing if it is no file that can be opened.
std::optional<Digest> content_digest(const std::string& path);

}  // namespace rerunproof
