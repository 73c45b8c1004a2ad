#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/blind_spot.h"
#include "model/footprint.h"
#include "model/instant.h"
#include "model/operation.h"
#include "sandbox/process/sandbox.h"
#include "sandbox/routes/network.h"

namespace rerunproof {

// What to do about an operation that is about to happen.
struct Action {
  enum Kind {
    Proceed,
    Fail,        // The call does nothing, and returns the errno in `number`.
    FillDisk,    // The same with ENOSPC; but a write that adds several blocks adds the first, and returns its count.
    KillAll,     // SIGKILL to every process. The call does not happen, nor any later one.
    SignalAll,   // The signal in `number` to the whole process group. The call goes on.
    KillFirst,   // SIGKILL to the first process alone.
    Orphan,      // The same, and every call waits until it has gone. The observer then hears of this one again.
    KillCaller,  // SIGKILL to the calling process alone.
  };
  Kind kind = Proceed;
  int number = 0;
};

// Sees each operation on any file that is not passed through. Files that have no name (deleted, O_TMPFILE), pipes
// and devices are left out. Calls come on the thread that called supervise(), and while one lasts no other reported
// operation is under way or can start, so the files are at rest. Time spent here does not count towards the timeout.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual Action before(const Operation& /*operation*/, bool /*by_first_process*/) { return {}; }
  // Follows each `before` of an operation that changes files, if the call then succeeded.
  virtual void after(const Operation& /*operation*/) {}
  // A real file or folder, with this absolute path, has been copied to the mirror for a call that is yet to come.
  virtual void taken(const std::string& /*path*/) {}

  // Polled from another thread every few milliseconds: true kills every process, as KillAll does.
  virtual bool wants_kill() { return false; }
  // From another thread, while `minds_stalls`: the run is waiting for something outside itself. See StallWatch.
  virtual bool minds_stalls() { return false; }
  virtual ServerWait server_wait() { return ServerWait::None; }
  virtual void stalled() {}
};

// What is reported besides the operations that change files. Each costs stops, so ask only when needed.
struct Watch {
  bool locks = false;  // Effect::Lock, except unlocking
  bool reads = false;  // Outcome::footprint; and in the mirror, Effect::Open and Effect::Probe
  bool sends = false;  // Effect::Send, for each write to a connected TCP or named Unix socket
  std::function<bool(const Destination&)> is_peer = {};  // With `sends`, if given: only to these.
  bool outputs = false;                                  // Effect::Output
  bool short_writes = false;                             // For Action::FillDisk
  bool in_order = false;  // A thread waits until Observer::after has returned, so that nothing it sends comes first.
};

// A library that every program is to load, even one that is given an environment of its own.
struct Preload {
  std::string library;
  std::map<std::string, std::string> variables;
};

struct Launch {
  std::vector<std::string> argv;           // The program is looked up as execvp would, with the PATH in `env`.
  std::map<std::string, std::string> env;  // Added to the harness's own environment.
  std::set<std::string> unset;             // Taken out of that.
  Preload preload;
  Sandbox sandbox;
  std::shared_ptr<Network> network;  // With none, the run reaches only its own servers.
  // With Watch::reads. Given where a file lies that is opened only for reading, it may name a private one to be read.
  std::function<std::optional<std::string>(const std::string&)> substitute;
  Duration timeout = std::chrono::seconds(60);
  Watch watch;
  // Once the first process has gone, the rest are normally killed as soon as they are idle, or after a few seconds.
  // With this they may take the whole timeout, unless they stay idle for a second.
  bool wait_for_survivors = false;
  // A sync of a scratch file is reported, and succeeds at once: no result of it can be seen, and it is most of a run.
  bool skips_syncs = false;
  // A use of standard input is a blind spot, since the harness's own may hold what the pipeline wants.
  bool withholds_input = false;
  // Real files and folders that are copied when they are opened, so that a lock on one is the scenario's own. A flock
  // on another real one throws NeedsRedirection. With no set, it succeeds and does nothing.
  std::optional<std::set<std::string>> locked;
  // If set, standard output goes here, on another thread, and only standard error to Outcome::output.
  std::function<void(std::string_view)> on_stdout;
};

struct Outcome {
  int status = 0;  // As a shell gives it: the exit status, 128 + a signal, 126 or 127 if the program cannot start.
  bool timed_out = false;
  std::string output;  // The last 8 KiB of standard output and error together, or why the program could not start.

  // Each set is capped at a few dozen entries.
  std::set<std::string> crossings;        // Names that a rename or a link could not make, from another file system.
  std::set<std::string> killed_daemons;   // Names of programs that outlived the first process.
  std::set<std::string> without_preload;  // Programs that changed files and cannot see LD_PRELOAD: static, or Go.
  std::set<BlindSpot> blind_spots;        // What it was kept from doing to the real machine.

  // How often a mounted run was refused the writing of a library's bytecode, which Python's imports do without.
  unsigned refused_bytecode = 0;

  std::set<std::string> touched;  // Every path that an operation may have changed, as Operation has it.
  std::set<std::string> taken;    // As Observer::taken has them.
  Footprint footprint;
  Duration took{0};
  Duration processor_time{0};  // Of the busiest process, with the children that it waited for.
};

// Adds to one of an outcome's sets, unless it is full.
void note(std::set<std::string>& names, const std::string& name);
void note(std::set<BlindSpot>& spots, const BlindSpot& spot);

// Runs a process tree to its end, with an empty standard input and default signal handling. No process outlives the
// call, or the harness. Several threads may supervise at once, but then none of them may be the main thread. Throws
// Doubt if the tree cannot be traced or the scratch disk fills, Cancelled after Ctrl-C, NeedsRedirection, and whatever
// the observer throws.
Outcome supervise(const Launch& launch, Observer& observer);

}  // namespace rerunproof
