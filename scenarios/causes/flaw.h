#pragma once

#include <string>

#include "scenarios/causes/evidence.h"

namespace rerunproof {

// A name that findings share, whichever check made them, if their histories show that one change would mend them all.
std::string flaw_of(const Evidence& evidence);

}  // namespace rerunproof
