#pragma once

#include <filesystem>
#include <string>

#include "model/config.h"

namespace rerunproof {

// `folder` is absolute, with symbolic links resolved. These throw UsageError with a cause, and no file or line.

// A path inside the folder, made relative and normal. One that leaves it, even through a symbolic link, is refused.
std::string path_inside(const std::string& written, const std::filesystem::path& folder);

// A path that the pipeline writes: relative if it lies inside the folder, and otherwise absolute, with links resolved.
// It may start with ~.
std::string written_path(const std::string& written, const std::filesystem::path& folder);

// The same for a target on disk, but always relative. A link at the very end is resolved only for a database, since a
// pipeline may publish a folder by pointing a link at it.
std::string target_path(const TargetSpec& target, const std::filesystem::path& folder);

// A batch's input, which must exist. It is made relative if it is inside the folder, and may lie outside.
std::string input_path(const std::string& written, const std::filesystem::path& folder);

// Whether `entry` is `path` or a folder above it, by name or through a symbolic link.
bool covers(const std::string& entry, const std::string& path, const std::filesystem::path& folder);

}  // namespace rerunproof
