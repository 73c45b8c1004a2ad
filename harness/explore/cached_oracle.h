#pragma once

#include <atomic>
#include <chrono>
#include <string>

#include "compare/row_diff.h"
#include "explore/scenario_runner.h"
#include "model/report.h"
#include "scenarios/check.h"
#include "scenarios/saved_case.h"

namespace rerunproof {

// A runs, and its clean run: the Oracle that checks ask their questions of.
class CachedOracle : public Oracle {
 public:
  // Runs every batch cleanly. Throws FailedRun if that fails, and Doubt if a target cannot be read afterwards.
  // `volatiles` apply beside what the config ignores.
  CachedOracle(WorkerPool& pool, RunCache::Mode mode, const Volatiles& volatiles);

  // The same, for confirming findings: it shares no scenario's run with `first`, and every fault is real. If asked, it
  // takes as its clean run the one that `first` made apart.
  CachedOracle(const CachedOracle& first, const Volatiles& volatiles, bool adopts_second_run);

  const Config& config() const override { return runs_.pool().config(); }
  std::shared_ptr<const History> history_of(const Scenario& scenario) const override;
  void scan(const State& state, const std::string& relation, const RowVisitor& visit) const override;
  Files sample_files(const std::string& id, std::uint64_t limit) const override;
  const History& clean_run() const override { return *clean_run_; }

  RunCache& runs() const { return runs_; }

  // The time that the quickest batch took, in the clean run or one made apart.
  Duration quickest_batch() const { return quickest_batch_; }

  // Throws Doubt unless the clean run changed something that is compared.
  void require_a_change() const;

  // Reads every state anew from now on. Nothing else may be using the oracle.
  void mask(const Volatiles& volatiles);

  // The rows behind a violation that this oracle's history gave.
  RowDiff diff_of(const Violation& violation) const;

 private:
  void run_cleanly();
  std::shared_ptr<const Trace> perform_apart(const Scenario& scenario) const;
  void note_speed(const Trace& clean) const;
  RowSource rows_for(const Violation& violation, const StatePtr& state, const RowSieve& sieve) const;

  mutable RunCache runs_;
  mutable Memo<std::shared_ptr<const History>> clean_histories_;
  mutable Memo<std::shared_ptr<const Trace>> traces_apart_;
  mutable std::atomic<Duration> quickest_batch_ = Duration::max();
  Trace clean_trace_;
  std::shared_ptr<const History> clean_run_;
  std::chrono::steady_clock::time_point apart_from_;  // When a run that is to be apart from the clean one may start.
};

}  // namespace rerunproof
