#pragma once

#include "config/field.h"

namespace rerunproof {

// The config's `side_effects`, `scratch` and `passthrough`. Refuses an entry that covers what must be tested.
void read_other_paths(const Field& top, Config& config);

}  // namespace rerunproof
