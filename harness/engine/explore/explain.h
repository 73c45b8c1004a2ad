#pragma once

#include "engine/explore/cached_oracle.h"

namespace rerunproof {

// The finding for a confirmed violation, with where it starts, what would fix it, and whether `rebuild` mends it.
Finding explain(Violation violation, const Check& check, const History& history, const CachedOracle& oracle);

}  // namespace rerunproof
