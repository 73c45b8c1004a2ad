#pragma once

#include "config/field.h"

namespace rerunproof {

// One entry, or a list of them. It comes after `cut`.
void read_records(const Field& records, Config& config);

}  // namespace rerunproof
