#pragma once

#include "cli/project.h"
#include "cli/publish_report.h"
#include "engine/explore/prove.h"

namespace rerunproof::cli {

enum class SavedCases { Replay, Ignore };

struct RunChoices {
  SavedCases saved = SavedCases::Replay;
  bool fail_fast = false;  // Stop at the first finding that fails the run.
  std::string cache = {};  // The folder of --cache, if any.
};

// Replays the output folder's saved cases and runs the checks, showing progress and each finding as it is confirmed,
// then saves each finding's case. The report is ready for publish_report.
Report run_project(const Project& project, const ProofOptions& given, const OutputOptions& output,
                   const RunChoices& choices = {});

// Whether run_project would reuse a verdict from that cache.
bool is_cached(const Project& project, const ProofOptions& options, const OutputOptions& output,
               const std::string& cache);

}  // namespace rerunproof::cli
