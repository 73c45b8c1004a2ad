#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <vector>

#include "engine/cache/budget.h"
#include "engine/cache/run_index.h"
#include "engine/cache/state_cache.h"

namespace rerunproof {

// A run as one world has it: made there, or made in a world that the run cannot tell from it.
struct CachedRun {
  WorldPtr found;
  WorldPtr after;
  KnownRunPtr real;

  const Run& run() const { return real->run; }
};

struct RunOptions {
  Recording recording = Recording::None;
  bool follows_a_fault = false;  // Then many worlds are alike, and its footprint is worth what it costs.
  bool apart = false;            // Made for real, shared with no other scenario, and beyond the budget.
  bool is_struck = false;        // A fault is to be aimed at the points of its recording.
};

// Remembers every run, so that scenarios pay only for what no other has done. A run is a function of the command and
// of what it can find. Safe to share between threads.
class RunCache {
 public:
  RunCache(Executor& executor, Policy policy, std::shared_ptr<StateCache> states, bool is_patient);

  // For confirming. Of the runs of `first` it takes only `setup` and, if asked, those made apart.
  void adopt(const RunCache& first, bool with_runs_apart);

  Executor& executor() const { return executor_; }
  const Snapshot& snapshot() const { return executor_.snapshot(); }
  const Equivalence& equivalence() const { return equivalence_; }
  Budget& budget() { return budget_; }

  // The states that tell when databases are alike. They can be replaced only while no other thread uses the cache.
  const std::shared_ptr<StateCache>& states() const { return states_; }
  void use(std::shared_ptr<StateCache> states) { states_ = std::move(states); }

  CachedRun run(const WorldPtr& world, const Invocation& invocation, RunOptions options);

  // `usual_time` is what the run takes with no fault.
  CachedRun strike(const WorldPtr& world, const Invocation& invocation, const Fault& fault, const Invocation& other,
                   Duration usual_time);

  // What a recorded run had left at one of its points. Null if only a real fault can tell.
  WorldPtr world_at(const CachedRun& run, const SweepPoint& point) const;

 private:
  struct Adoptable {
    Invocation invocation;
    KnownRunPtr known;
  };

  CachedRun find(const WorldPtr& world, const Invocation& invocation, const RunOptions& options, const RunKey& key,
                 bool watches_recovery);
  Run execute(const WorldPtr& world, const Invocation& invocation, const RunOptions& options, bool watches_recovery);
  void note_sampled_lengths(const std::set<std::string>& files);
  void note_files(const World& found, const Run& run);
  RunRequest request_for(const World& world, const Invocation& invocation, Duration timeout, bool is_exact) const;
  const Footprint* footprint_between(const KnownRun& real, const World& world) const;

  Executor& executor_;
  Equivalence equivalence_;
  Budget budget_;
  std::shared_ptr<StateCache> states_;
  RunIndex index_{equivalence_, states_};
  Memo<CachedRun> answers_;
  // The runs that stand for the same content at rest too. Their recordings have the points of the rollback besides.
  Guarded<std::map<Digest, CachedRun>> rolled_back_;
  std::atomic<std::uint64_t> serials_ = 0;
  // Some run has changed a file that is no store. Until then a footprint would spare no run, and costs a stop at each
  // read.
  std::atomic<bool> files_vary_ = false;
  Guarded<std::vector<Adoptable>> adoptable_;
};

}  // namespace rerunproof
