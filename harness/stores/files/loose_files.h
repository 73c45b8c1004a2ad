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

// Whether a blind spot is a file on whose whole content these states of two clean runs agree, so that it is none.
bool is_compared_by_content(const BlindSpot& spot, const State& one, const State& other);

}  // namespace rerunproof
