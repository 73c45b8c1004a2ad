#pragma once

#include <string>
#include <vector>

#include "model/config.h"
#include "model/state.h"
#include "stores/structure.h"

namespace rerunproof {

// Adds the files of one relation, and their bytes or members, to a state's shape. Those with content are blind spots
// too, since one state cannot tell whether clean runs agree on it. Files that the config gives another role are left
// out, and one that it accepts as a blind spot is no part of the shape.
void add_loose_files(const std::vector<LooseFile>& files, const std::string& relation, const Config& config,
                     State& state);

}  // namespace rerunproof
