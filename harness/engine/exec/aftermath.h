#pragma once

#include <set>
#include <string>
#include <vector>

#include "engine/exec/layout.h"
#include "model/footprint.h"
#include "model/history.h"
#include "sandbox/workspace/folder.h"

// What a step did to files that are no target's. Paths are named as in Operation.
namespace rerunproof {

// Files under `side_effects` that were added or changed.
std::vector<std::string> notices_between(const Layout& layout, const World& before, const World& after);

// All that the files under `side_effects` say. One that is only being staged, under a hidden or temporary name, says
// nothing yet.
Notices notices_in(const Layout& layout, const Config& config, const BlockStore& store, const World& world);

// Files and folders that a faulted run left, and that are there neither before the run nor after an unfaulted one.
std::vector<std::string> litter_in(const Layout& layout, const World& faulted, const World& before,
                                   const World& unfaulted);

// What earlier runs left under `scratch` in the world that a run found, and that run read or looked for.
std::set<std::string> scratch_read(const Layout& layout, const Config& config, const World& found, const World& left,
                                   const Footprint& footprint);

// The files and folders that a path names, in which a * stands for any text within one name.
std::vector<std::string> paths_matching(const Layout& layout, const World& world, const std::string& pattern);

}  // namespace rerunproof
