#pragma once

#include <memory>

#include "engine/exec/process_executor.h"
#include "engine/targets/inspection.h"

namespace rerunproof {

// A config's targets and metrics, read in a private copy as a run compares them. The main thread must not use these.

// As they stand now. Only the commands that print a target's rows are run.
std::unique_ptr<Inspection> inspect_as_found(Config config, const ExecutorOptions& options);

// As the clean run leaves them. Throws FailedRun if it fails.
std::unique_ptr<Inspection> inspect_after_clean_run(Config config, const ExecutorOptions& options);

}  // namespace rerunproof
