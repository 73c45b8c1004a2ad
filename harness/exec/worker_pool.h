#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "exec/inputs.h"
#include "exec/layout.h"
#include "exec/run_notes.h"
#include "exec/worker.h"
#include "support/files.h"
#include "support/memo.h"

namespace rerunproof {

struct PoolOptions {
  unsigned jobs = 0;                 // 0: one for each core.
  std::vector<std::string> skipped;  // Absolute paths under the config's folder that are not copied.
};

// The scratch space of one command of the harness: a snapshot of the project, and workers to run it on.
// Safe to share between threads.
class WorkerPool {
 public:
  WorkerPool(const Config& config, const PoolOptions& options);
  ~WorkerPool();

  // Puts back what is the user's own, and removes what was saved of it. No run may follow. Throws Doubt.
  void finish();

  const Config& config() const { return config_; }
  const Inputs& inputs() const { return *inputs_; }
  const Layout& layout() const { return *layout_; }
  const std::shared_ptr<BlockStore>& store() const { return store_; }
  unsigned jobs() const { return jobs_; }
  Instant started() const { return started_; }

  bool has_servers() const { return has_servers_; }
  bool has_wire_points() const { return has_wire_points_; }
  // A target is read through commands, so that any file may matter to it, and so may rows that they do not print.
  bool has_opaque_server() const { return has_opaque_server_; }

  // Before `setup`.
  const WorldPtr& first_world() const { return first_world_; }

  // Waits in line for a free worker. Never ask for a second while holding one.
  using Lease = std::unique_ptr<Worker, std::function<void(Worker*)>>;
  Lease lease();

  // Saves the servers' content, once for each `whole` where that is known to tell contents apart.
  std::vector<std::string> save_servers(Worker& worker, const std::optional<Digest>& whole);

  // From now on no run relies on mounts.
  void stop_mounting() { mounts_ = false; }

  RunNotes& run_notes() { return run_notes_; }
  std::vector<std::string> notes() const { return run_notes_.notes(); }
  // Those that show in runs, as against in states: servers, and processes that outlive a clean run.
  std::set<BlindSpot> blind_spots() const;
  std::uint64_t pipeline_runs() const { return run_notes_.runs(); }

  // Learnt on the way, and kept for every runs.
  std::atomic<bool> names_vary = false;  // The pipeline names its files at random.
  std::atomic<bool> hangs = false;       // A run with no fault has used up the whole timeout.

 private:
  Worker& add_worker();

  const Config& config_;
  Instant started_;
  TempFolder root_;
  std::shared_ptr<BlockStore> store_;
  Sandbox sandbox_;
  std::atomic<bool> mounts_ = false;
  std::optional<Inputs> inputs_;
  unsigned jobs_ = 1;
  bool has_servers_ = false;
  bool has_wire_points_ = false;
  bool has_opaque_server_ = false;

  std::mutex workers_mutex_;
  std::condition_variable worker_freed_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::vector<Worker*> free_workers_;
  std::uint64_t tickets_given_ = 0;
  std::uint64_t tickets_served_ = 0;

  std::optional<Layout> layout_;
  WorldPtr first_world_;
  Memo<std::vector<std::string>> saved_servers_;

  RunNotes run_notes_;
  bool finished_ = false;
};

}  // namespace rerunproof
