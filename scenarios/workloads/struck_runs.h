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
    Other,    // Of another workload than the samples.
  };

  Kind kind;
  std::string name;
  Scenario scenario;
  std::optional<std::size_t> next;  // The batch that would follow.

  std::size_t batch() const { return scenario.steps.back().batch; }
  Scenario with(const Fault& fault) const;
  Scenario retried(const Fault& fault, const Config& config) const;
};

using Workload = std::vector<StruckRun> (*)(const Oracle&, const PlanOptions&);

// The samples, in the order of their kinds: every batch, or of many a sample, and a replay.
std::vector<StruckRun> struck_runs(const Oracle& oracle, const PlanOptions& options);

// For a plan's notes: which batches those are, if not all.
std::vector<std::string> notes_on_struck_runs(const Oracle& oracle, const PlanOptions& options);

// The second batch, or else the first.
StruckRun usual_run(const Oracle& oracle);
std::vector<StruckRun> only_usual_run(const Oracle& oracle, const PlanOptions& options);

}  // namespace rerunproof
