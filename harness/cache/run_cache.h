#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "exec/runner.h"
#include "support/memo.h"

namespace rerunproof {

using RunPtr = std::shared_ptr<const Run>;
using Deadline = std::chrono::steady_clock::time_point;
inline constexpr Deadline kNoDeadline = Deadline::max();

// Thrown instead of starting a run once the budget is spent.
struct OutOfTime {};

// Thrown when a run shows that the world it found cannot stand for its class: the kill has to be a real one.
struct NeedsRealKill {};

// Remembers every run and every look, so that scenarios pay only for what no other has done. A run is a function of
// the world that it finds and the command; worlds whose stores hold, or recover to, the same content share runs too.
// Safe to share between threads, except for `read_with`.
class RunCache {
 public:
  enum class Mode {
    Sweeping,    // Kills are read from recordings where that is sound.
    Exhaustive,  // Every fault is real, and so is every run after one.
    Confirming,  // The same, with each run given the whole timeout.
  };

  RunCache(WorkerPool& pool, Mode mode, ReadOptions reading) : pool_(pool), mode_(mode), reading_(std::move(reading)) {}

  // For confirming. Of the runs of `first`, which is at rest, it shares only `setup` and, if asked, those made apart.
  RunCache(const RunCache& first, ReadOptions reading, bool adopts_runs_apart);

  WorkerPool& pool() const { return pool_; }
  bool simulates_kills() const { return mode_ == Mode::Sweeping; }
  Mode mode() const { return mode_; }

  const ReadOptions& reading() const { return reading_; }
  void read_with(ReadOptions reading);
  // From then on only runs apart are started. Any thread may call this at any time.
  void stop_at(Deadline deadline) { deadline_ = deadline; }
  void throw_if_out_of_time() const;

  // Without `by_class`, a crashed world shares a run only with its very bytes, and NeedsRealKill is never thrown.
  RunPtr run(const WorldPtr& world, const Invocation& invocation, Recording recording, bool by_class);
  // The same, but shared with no scenario of this runs.
  RunPtr run_apart(const WorldPtr& world, const Invocation& invocation);
  // `usual_time` is what the run takes with no fault.
  RunPtr strike(const WorldPtr& world, const Invocation& invocation, const Fault& fault, const Invocation& other,
                Duration usual_time);

  // How many real runs the calling thread has made, in any runs.
  static std::uint64_t runs_by_this_thread();

  StatePtr state_of(const WorldPtr& world);
  WorldPtr world_of(const State& state) const;

 private:
  RunPtr remembered(const Digest& world_key, const WorldPtr& world, const Invocation& invocation, Recording recording,
                    bool watch_recovery);
  RunPtr run_as_class(const WorldPtr& world, const Invocation& invocation, Recording recording);
  // Equal for worlds that differ only in how their databases lay out the same rows. Nothing if that cannot be told.
  std::optional<Digest> content_key(const WorldPtr& world);
  RunPtr inherited(const World& world, const Invocation& invocation) const;
  RunPtr finish(Run run);
  RunPtr keep(Run run);
  // Throws OutOfTime, or gives the run's timeout.
  Duration admit_run();
  Duration timeout() const;
  Digest look_key(const World& world, const std::optional<Digest>& recovered = {}) const;
  std::optional<Digest> recovered_key(const World& world) const;
  StatePtr read_state(const WorldPtr& world);
  StatePtr enrol(State state, const WorldPtr& world);

  WorkerPool& pool_;
  Mode mode_;
  ReadOptions reading_;
  const RunCache* first_ = nullptr;
  bool adopts_runs_apart_ = false;
  std::atomic<Deadline> deadline_ = kNoDeadline;
  Memo<RunPtr> memo_;
  Memo<StatePtr> states_;
  std::atomic<std::uint64_t> serials_ = 0;

  mutable std::mutex mutex_;
  std::vector<WorldPtr> worlds_;  // By State::id.
  std::map<Digest, RunPtr> runs_apart_;
  std::map<Digest, Digest> recovered_;  // By FileDigests::stores.
  Duration slowest_{0};
};

}  // namespace rerunproof
