#pragma once

#include <string>

#include "model/instant.h"
#include "sandbox/process/supervisor.h"
#include "scenarios/check.h"

namespace rerunproof {

// Where libfaketime is: $RERUNPROOF_LIBFAKETIME, or one of the usual places. Empty if it is not installed.
const std::string& faketime_library();

Abilities machine_abilities();

// What makes a program's clock run `offset` ahead. Throws Doubt without libfaketime.
Preload moved_clock(Duration offset);

}  // namespace rerunproof
