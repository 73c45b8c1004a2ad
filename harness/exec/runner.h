#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "exec/points.h"
#include "exec/worker_pool.h"
#include "model/history.h"

// Runs one command for real, on a free worker. Nothing here is remembered.
namespace rerunproof {

// Which points a run is watched for.
enum class Recording {
  None,
  Kills,  // Changes to files, and messages to servers.
  Calls,  // Those at which the process itself can be held or signalled: changes, locks, and sends.
  PowerCutOfEverything,
  PowerCutOfContents,
  PowerCutOfNames,
};

Recording recording_for(const Fault& fault, const WorkerPool& pool);

struct Run {
  Exit exit;
  WorldPtr after;
  StatePtr state;  // Of `after`, if it had to be read anyway.
  Duration took{0};

  // With no fault.
  std::optional<Sweep> sweep;
  std::string unusual_recovery;           // See RecoveryWatch.
  Digest found_stores;                    // FileDigests::stores of the world that it ran in.
  std::optional<Digest> found_recovered;  // And World::recovered, if it was recorded.
  std::vector<Operation> changes;
  std::set<std::string> clock_blind;

  // With a fault.
  bool fired = true;
  std::optional<Exit> other_exit;
  bool other_stalled = false;
};

struct RunRequest {
  const World& world;
  const Invocation& invocation;
  const ReadOptions& reading;
  Duration timeout;
};

Run run_unfaulted(WorkerPool& pool, const RunRequest& request, Recording recording, bool watch_recovery);

// `other` is what runs during a Pause.
Run run_faulted(WorkerPool& pool, const RunRequest& request, const Fault& fault, const Invocation& other);

// Calls `read` with a worker's targets, and a throwaway copy of a world's target files.
void look_into(WorkerPool& pool, const World& world, const ReadOptions& reading,
               const std::function<void(TargetSet&, const std::filesystem::path& copy, const ReadOptions&)>& read);

}  // namespace rerunproof
