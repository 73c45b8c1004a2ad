#pragma once

#include <optional>
#include <string>

#include "scenarios/causes/evidence.h"

namespace rerunproof {

// What the history shows to be the fix, or an empty text if it shows none. Unset if the scenario that a cause takes is
// evidence enough for its usual fix, and the history adds nothing to that.
std::optional<std::string> fix_from(const Evidence& evidence);

}  // namespace rerunproof
