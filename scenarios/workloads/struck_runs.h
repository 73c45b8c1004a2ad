#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scenarios/check.h"

// Which runs faults strike.
namespace rerunproof {

// The last step of its scenario is the one to fault.
struct StruckRun {
  enum class Kind {
    First,    // Into an empty target.
    Second,   // The most like an ordinary day's.
    Replay,   // Of the last batch.
    Further,  // Mostly like the second, so a check that takes a sample takes a small one here.
  };

  Kind kind;
  std::string name;
  Scenario scenario;
  std::optional<std::size_t> next;  // The batch that would follow.

  std::size_t batch() const { return scenario.steps.back().batch; }
  Scenario with(const Fault& fault) const;
  // The fault, and then a retry.
  Scenario retried(const Fault& fault, StepKind retry = StepKind::Retry) const;
};

// In the order of their kinds: every batch, or of many a sample, and a replay.
std::vector<StruckRun> struck_runs(const Oracle& oracle, const PlanOptions& options);

// For a plan's notes: which batches those are, if not all.
std::vector<std::string> notes_on_struck_runs(const Oracle& oracle, const PlanOptions& options);

// The second batch, or else the first.
StruckRun usual_run(const Oracle& oracle);

// A timeline for each struck run: a kill at every point, and if asked a retry.
Plan kills_everywhere(const Oracle& oracle, const PlanOptions& options, bool with_retry);

struct FaultSample {
  std::vector<Fault> faults;
  std::vector<Fault> elsewhere;  // If given, only the usual run gets `faults`, and the first and the replay get these.
  // If given, these are dealt out among the further runs, at least one to each, unless the plan is exhaustive.
  std::vector<Fault> further;
};

// Faults in each struck run, each followed by a retry.
Plan retried_faults(const Oracle& oracle, const PlanOptions& options, StepKind retry, const FaultSample& sample);

}  // namespace rerunproof
