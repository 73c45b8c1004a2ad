#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "compare/row_diff.h"
#include "engine/explore/scenario_runner.h"
#include "model/report.h"
#include "scenarios/check.h"
#include "scenarios/saved_case.h"

namespace rerunproof {

// A clean run, and the caches behind it: what checks ask their questions of. Safe to share between threads.
class CachedOracle : public Oracle {
 public:
  // Runs every batch cleanly. Throws FailedRun if that fails, and Doubt if a target cannot be read afterwards.
  // `volatiles` apply beside what the config ignores.
  CachedOracle(Executor& executor, Policy policy, const Volatiles& volatiles = {});

  // The same runs, read with other masks.
  std::shared_ptr<const CachedOracle> masked(const Volatiles& volatiles) const;

  // The same masks, for confirming findings: every fault is real, each run has the whole timeout, and no scenario's run
  // is shared. If asked, it takes as its clean run the one that this oracle made apart.
  std::shared_ptr<const CachedOracle> fresh(bool adopts_second_run) const;

  const Config& config() const override { return snapshot().config; }
  std::shared_ptr<const History> history_of(const Scenario& scenario) const override;
  void scan(const State& state, const std::string& relation, const RowVisitor& visit) const override;
  Files sample_files(const std::string& id, std::uint64_t limit) const override;
  bool any_kill(const Scenario& scenario, const std::function<bool(const StepResult&)>& holds) const override;
  const History& clean_run() const override { return *clean_run_; }

  RunCache& runs() const { return *runs_; }
  const Snapshot& snapshot() const { return runs_->snapshot(); }
  const Volatiles& volatiles() const { return volatiles_; }

  // For a scenario whose faults all have their points.
  Trace trace_of(const Scenario& scenario, RunnerOptions options = {}) const;
  History history_of(const Trace& trace) const;
  Digest outline_of(const WorldPtr& world) const;
  Digest rows_of(const WorldPtr& world) const;
  std::vector<std::string> key_of(const State& state, const std::string& relation) const;

  // The processor time that the quickest batch took in the clean run.
  Duration quickest_batch() const;

  // Throws FailedRun unless the clean run changed something that is compared.
  void require_a_change() const;

  // The rows behind a violation that this oracle's history gave.
  RowDiff diff_of(const Violation& violation) const;

 private:
  // These do not depend on masks.
  struct CleanRuns {
    Trace first;
    std::chrono::steady_clock::time_point ended;
    Memo<Trace> apart;
  };

  CachedOracle(std::shared_ptr<RunCache> runs, std::shared_ptr<StateCache> states, std::shared_ptr<CleanRuns> clean,
               Volatiles volatiles);
  static std::shared_ptr<CleanRuns> run_cleanly(RunCache& runs, bool sweeps_follow);
  void read_clean_run();
  RowSource rows_for(const Violation& violation, const StatePtr& state, const RowSieve& sieve) const;

  std::shared_ptr<RunCache> runs_;
  std::shared_ptr<StateCache> states_;
  std::shared_ptr<CleanRuns> clean_;
  Volatiles volatiles_;
  std::shared_ptr<const History> clean_run_;
  mutable Memo<std::shared_ptr<const History>> clean_histories_;
};

// Light if runs are slow. Processor time decides, so that a busy machine does not.
Depth depth_for(const CachedOracle& oracle);

}  // namespace rerunproof
