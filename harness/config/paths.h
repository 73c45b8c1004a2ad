#pragma once

#include <filesystem>
#include <string>

#include "model/config.h"

namespace rerunproof {

// `folder` is absolute, with symbolic links resolved. These throw UsageError with a cause, and no file or line.

// A path that the pipeline writes, made relative and normal. Only the folder is copied, so a path that leaves it,
// even through a symbolic link, would be the user's real data: it is refused.
std::string path_inside(const std::string& written, const std::filesystem::path& folder);

// A batch's input, which must exist. It is made relative if it is inside the folder, and may lie outside.
std::string input_path(const std::string& written, const std::filesystem::path& folder);

// Whether `entry` is `path` or a folder above it, by name or through a symbolic link.
bool covers(const std::string& entry, const std::string& path, const std::filesystem::path& folder);

}  // namespace rerunproof
