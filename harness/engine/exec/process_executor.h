#pragma once

#include <atomic>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/exec/bytecode.h"
#include "engine/exec/executor.h"
#include "engine/exec/hidden_inputs.h"
#include "engine/exec/recovery_watch.h"
#include "engine/exec/worker_pool.h"
#include "support/files.h"
#include "support/guarded.h"
#include "support/memo.h"

namespace rerunproof {

struct ExecutorOptions {
  unsigned jobs = 0;                 // 0: one for each core.
  std::vector<std::string> skipped;  // Absolute paths under the config's folder that are not copied.
  bool is_shard = false;
  bool keeps_footprint = false;  // Of every run, even one that is only made after a fault.
};

// Runs the pipeline's real processes, on workers in a scratch folder of its own. The main thread must not use it.
class ProcessExecutor : public Executor {
 public:
  ProcessExecutor(const Config& config, const ExecutorOptions& options);
  ProcessExecutor(const ProcessExecutor&) = delete;
  ProcessExecutor& operator=(const ProcessExecutor&) = delete;
  ~ProcessExecutor() override;

  const Snapshot& snapshot() const override { return *snapshot_; }
  unsigned jobs() const override { return jobs_; }
  RunNotes& notes() override { return notes_; }

  Run run(const RunRequest& request) override;
  Run strike(const RunRequest& request, const Fault& fault, const Invocation& other) override;

  State read(const World& world, const ReadOptions& reading) override;
  void scan(const World& world, const std::string& relation, const ReadOptions& reading, const RowVisitor& visit,
            const RowSieve& sieve) override;
  std::vector<std::string> key_of(const World& world, const std::string& relation) override;
  std::shared_ptr<const KnownSchema> schema(const World& world) override;

  void finish() final;

 private:
  Run with_a_worker(const RunRequest& asked, const std::function<Run(Worker&, const RunRequest&)>& attempt);
  bool is_to_be_searched(const RunRequest& request);
  Run observe(Worker& worker, const RunRequest& request);
  Run inject(Worker& worker, const RunRequest& request, const Fault& fault, const Invocation& other, bool by_shape);
  Launch launch_of(Worker& worker, const RunRequest& request, Recording recording) const;
  Outcome launch(const Launch& launch, Stage stage, Observer& observer);
  std::shared_ptr<World> leave(Worker& worker, const RunRequest& request, const Outcome& outcome, bool is_clean,
                               Run& run);
  // Calls `read` with a worker's targets, and a throwaway copy of a world's target files.
  void look_into(const World& world, const std::function<void(TargetSet&, const std::filesystem::path&)>& read);

  TempFolder root_;
  RunNotes notes_;
  RouteTable table_;
  const bool keeps_footprint_;
  unsigned jobs_ = 1;
  std::optional<WorkerPool> workers_;
  std::optional<Snapshot> snapshot_;
  std::optional<HiddenInputs> hidden_inputs_;
  Memo<std::vector<std::string>> saved_servers_;
  bool finished_ = false;

  // Learnt on the way.
  std::optional<Bytecode> bytecode_;
  UsualRetries usual_retries_;
  Guarded<std::optional<Digest>> first_start_;  // The command and the files of the first run.
  std::atomic<bool> needs_redirection_ = false;
  Guarded<std::set<std::string>> locked_;  // As Launch::locked.
  std::atomic<bool> names_vary_ = false;   // The pipeline names its files at random.
};

}  // namespace rerunproof
