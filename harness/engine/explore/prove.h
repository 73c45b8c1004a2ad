#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/config.h"
#include "model/footprint.h"
#include "model/report.h"
#include "scenarios/check.h"
#include "scenarios/saved_case.h"

namespace rerunproof {

using Progress = std::function<void(const std::string& phase, std::uint64_t done, std::uint64_t total)>;

struct ProofOptions {
  std::vector<Check> checks = all_checks();
  std::vector<std::string> only;  // Empty: all.
  std::vector<std::string> skip;
  std::vector<std::string> require;

  PlanOptions plan = {.seed = 1, .cases = 8};
  Depth depth = Depth::Full;
  unsigned light_cases = 2;  // For PlanOptions::cases, at light depth.
  unsigned quick_cases = 1;
  unsigned jobs = 0;  // 0: one for each core.
  std::optional<Duration> budget;
  Shard shard;

  std::vector<SavedCase> saved;       // From earlier runs of this pipeline. They are replayed first.
  std::vector<std::string> uncopied;  // Absolute paths in the config's folder that the pipeline does not get.
  std::string keep_in;                // If set, each finding's last workspace is left in a new folder under it.
  Progress progress;
  // More scenarios after which to read the metrics, each with a name. It is given the findings' cases.
  std::function<std::vector<std::pair<std::string, Scenario>>(const Oracle&, const std::vector<SavedCase>&)> moments;
  // Told of each finding once it is confirmed, on one thread at a time. If it returns false, no more is tried.
  std::function<bool(const std::string& check, const Finding&)> on_finding;
  bool confirms_at_once = false;  // Before any further scenario counts, so that `on_finding` can stop the run early.
  // With `certify`: told at the end what all the runs together asked of their files.
  std::function<void(const Footprint&)> on_footprint;
};

struct Proof {
  Report report;                 // Without `harness_version`, and each finding without `case_file` and `replay`.
  std::vector<SavedCase> cases;  // One for each finding, without its project.
  std::set<std::string> refused_databases;  // The kinds of server that could have stood in for them.
};

// Runs the checks. Doubt ends up in the report; only UsageError and Cancelled are thrown.
Proof prove(const Config& config, const ProofOptions& options);

// The same on any executor. Of the options, `jobs` and `uncopied` are then not used.
class Executor;
Proof prove(Executor& executor, const ProofOptions& options);

// Plays one saved scenario with real faults. Of the options it uses `checks`, `uncopied` and `keep_in`.
// The result fails if the rule is broken again, and is inconclusive if a fault's point is gone. Throws Doubt if the
// clean run fails.
CheckResult replay_case(const Config& config, const SavedCase& saved, const ProofOptions& options);

}  // namespace rerunproof
