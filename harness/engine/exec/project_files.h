#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/config.h"
#include "sandbox/process/sandbox.h"
#include "sandbox/workspace/folder.h"

namespace rerunproof {

// What is copied from the user's disk before any run, and how the rest shows.
struct ProjectFiles {
  Tree folder;
  // By absolute path: targets outside the folder, whatever a link in a target leads to, and programs under /tmp.
  std::map<std::string, Tree> outside;
  Sandbox sandbox;  // With no root.
};

// `target_paths` are as TargetSet::paths gives them. `skipped` are absolute, and `own` is the harness's scratch folder.
// Throws UsageError past the limits of a snapshot.
ProjectFiles read_project(const Config& config, BlockStore& store, const std::vector<std::string>& target_paths,
                          std::vector<std::string> skipped, const std::string& own);

}  // namespace rerunproof
