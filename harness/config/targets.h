#pragma once

#include "config/field.h"

namespace rerunproof {

// The config's `targets`, without their commands.
void read_targets(const Field& top, Config& config);

// These may name sources and {dsn}, so they are read once those are known.
void read_target_commands(const Field& top, Config& config);

}  // namespace rerunproof
