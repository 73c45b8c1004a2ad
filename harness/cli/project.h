#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/config.h"
#include "scenarios/saved_case.h"

namespace rerunproof::cli {

inline constexpr const char* kDefaultConfig = "rerunproof.yaml";

// The pipeline under test, as the command line names it: by a config, or by a command and its targets.
struct Project {
  Config config;
  CaseProject source;  // Its `path` is absolute here, and it holds any secrets as they are.
};

// Reads a config, fills in its {secret.NAME} and learns its secrets. Throws UsageError.
Config open_config(const std::filesystem::path& file, const std::vector<std::string>& check_ids);

// `source.path` is the config as the user wrote it, or with a command the folder to run it in. Throws UsageError.
Project open_project(CaseProject source, const std::vector<std::string>& check_ids);

}  // namespace rerunproof::cli
