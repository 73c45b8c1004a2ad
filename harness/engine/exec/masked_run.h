#pragma once

#include "model/config.h"
#include "sandbox/process/supervisor.h"

namespace rerunproof {

// As supervise(), but learns the secrets that the run was given or read, and masks them in its output. Watching reads
// costs time, so this adds it only until one launch of `command` has run to its end.
Outcome supervise_masked(Launch launch, Observer& observer, const Command& command);

}  // namespace rerunproof
