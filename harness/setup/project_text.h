#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/config.h"

namespace rerunproof {

// Visits the project's entries by their relative paths. One that is code or settings comes with its text.
void for_each_source_file(const std::string& folder,
                          const std::function<void(const std::string& path, const std::string& text)>& visit);

// The top of the Git repository that the folder lies in, or else the folder itself.
std::string repository_of(const std::string& folder);

// The rest of that repository's files, relative to the folder.
std::vector<std::string> files_around(const std::string& folder);

// The commands, and the names and code of the project's own files, without the libraries that are installed in it.
std::string project_text(const Config& config);

bool mentions_any(const std::string& text, const std::vector<std::string>& signs);

}  // namespace rerunproof
