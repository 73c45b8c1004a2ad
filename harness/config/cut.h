#pragma once

#include "config/field.h"

namespace rerunproof {

// Reads `cut` and `start`, after the targets, sources and batches. With `cut`, it gives the batches their inputs.
void read_cut(const Field& top, Config& config);

// Once the commands and promises are known.
void check_cut(const Field& top, Config& config);

}  // namespace rerunproof
