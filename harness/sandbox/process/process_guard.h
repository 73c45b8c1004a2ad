#pragma once

#include "sandbox/process/intent.h"
#include "sandbox/process/supervisor.h"

namespace rerunproof {

// Decides a call that signals, adjusts or enters a process. It reaches only the scenario's own. Throws Hidden.
Intent guard_processes(const Stop& stop, Outcome& outcome);

}  // namespace rerunproof
