#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/exec/inputs.h"
#include "engine/exec/invocation.h"
#include "engine/exec/layout.h"
#include "engine/exec/points.h"
#include "engine/exec/run_notes.h"
#include "model/footprint.h"
#include "model/history.h"

// The seam under the caches. An executor runs one command, or reads one world, and remembers nothing.
// Its fault model: a command is struck before one of its points, and leaves whatever it had done by then.
namespace rerunproof {

// The project as it was when the harness started.
struct Snapshot {
  const Config& config;
  Instant started;
  std::shared_ptr<BlockStore> store;
  Inputs inputs;
  Layout layout;
  WorldPtr first_world;  // Before `setup`.

  bool has_servers = false;
  bool has_wire_points = false;
  // A server is read through commands, so that rows which they do not print may matter.
  bool has_opaque_server = false;
  // A target is read through commands, be it a server or files. They run among all the files of a world, so any may
  // matter to them.
  bool is_read_by_commands = false;
  // Between the two clean runs. Over a second, so that a clock read in whole seconds must have moved.
  Duration pause = std::chrono::milliseconds(1100);
};

// Which points a run is watched for.
enum class Recording {
  None,
  States,    // As Kills, for whoever needs only the last point of each state.
  Kills,     // Changes to files, and messages to servers.
  Calls,     // Those at which the process itself can be held or signalled: changes, locks, and sends.
  Requests,  // As Kills, with the requests that only read.
  Reads,     // As Calls, with each open or test of the scenario's files.
  Outputs,   // As Kills, with what one process hands to another.
  PowerCutOfEverything,
  PowerCutOfContents,
  PowerCutOfNames,
  PowerCutOfOtherFiles,
};

Recording recording_for(const Fault& fault, const Snapshot& snapshot);
std::optional<PowerLoss> loss_of(Recording recording);

struct RunRequest {
  const World& world;
  const Invocation& invocation;
  const ReadOptions& reading;
  Duration timeout;
  // Servers' contents with the same key are saved once. With no function, or no key, each is saved.
  std::function<std::optional<Digest>(const State&)> servers_key;
  bool looks_at_every_file = false;  // Afterwards, and not only at those that the trace names.

  // With no fault.
  Recording recording = Recording::None;
  bool follows_a_fault = false;
  bool takes_footprint = false;
  bool watches_recovery = false;

  RunRequest in(const World& other) const {
    return {other,     invocation,      reading,         timeout,         servers_key, looks_at_every_file,
            recording, follows_a_fault, takes_footprint, watches_recovery};
  }
};

struct Run {
  Exit exit;
  WorldPtr after;
  StatePtr state;  // Of `after`, if it had to be read anyway.
  Duration took{0};
  Duration processor_time{0};

  // With no fault.
  std::shared_ptr<const Sweep> sweep;
  std::shared_ptr<const Footprint> footprint;
  std::string unusual_recovery;   // See RecoveryWatch.
  bool only_rolled_back = false;  // It found a journal, and shows no way to have told that world from one at rest.
  std::optional<Digest> found_recovered;  // World::recovered for the world that it ran in, if it was recorded.
  std::vector<Operation> changes;
  std::set<std::string> clock_blind;

  // With a fault.
  bool fired = true;
  std::optional<Exit> other_exit;
  bool other_stalled = false;
};

// Safe to share between threads.
class Executor {
 public:
  virtual ~Executor() = default;

  virtual const Snapshot& snapshot() const = 0;
  virtual unsigned jobs() const = 0;
  virtual RunNotes& notes() = 0;

  virtual Run run(const RunRequest& request) = 0;
  // `other` is what runs during a pause.
  virtual Run strike(const RunRequest& request, const Fault& fault, const Invocation& other) = 0;

  // As TargetSet has them.
  virtual State read(const World& world, const ReadOptions& reading) = 0;
  virtual void scan(const World& world, const std::string& relation, const ReadOptions& reading,
                    const RowVisitor& visit, const RowSieve& sieve) = 0;
  virtual std::vector<std::string> key_of(const World& world, const std::string& relation) = 0;
  virtual std::shared_ptr<const KnownSchema> schema(const World& world) = 0;

  // Puts back what is the user's own, and notes the servers' blind spots. No run may follow. Throws Doubt.
  virtual void finish() = 0;
};

}  // namespace rerunproof
