#pragma once

#include <set>

#include "engine/explore/cached_oracle.h"
#include "model/blind_spot.h"

namespace rerunproof {

// The data files outside every target on which two clean runs agree, and a replay or a retry of the last batch does
// not. It runs nothing unless the clean run wrote such a file.
std::set<BlindSpot> uncompared_files(const CachedOracle& oracle);

}  // namespace rerunproof
