#pragma once

#include "cli/project.h"
#include "cli/publish_report.h"
#include "explore/prove.h"

namespace rerunproof::cli {

enum class SavedCases { Replay, Ignore };

// Replays the output folder's saved cases and runs the checks, showing progress, then saves each finding's case.
// The report is ready for publish_report.
Report run_project(const Project& project, ProofOptions options, const OutputOptions& output,
                   SavedCases saved = SavedCases::Replay);

}  // namespace rerunproof::cli
