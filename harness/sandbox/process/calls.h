#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/operation.h"

namespace rerunproof {

// How a system call's arguments are to be read.
enum class Shape {
  Open,            // `flags` holds the open flags; without it, they are those of creat.
  OpenHow,         // `flags` points to a struct open_how.
  Write,           // At the descriptor's position.
  WriteAt,         // At the offset in argument 3. `flags` holds RWF_ flags.
  WriteAtPointer,  // At the offset that argument 3 points to, if it is not null.
  WriteAnywhere,
  Change,    // Makes, removes or truncates `target`. Here and below `flags` holds AT_ or RENAME_ flags.
  Move,      // Gives `from` the name `target`.
  Annotate,  // Sets a mode or times.
  Guard,     // Changes `target` in a way that snapshots do not keep.
  SetAttribute,
  Stat,
  Look,  // Tells less of `target` than stat does.
  ReadLink,
  List,
  WorkingFolder,
  Execute,  // The path is followed by the arguments and the environment.
  Sync,
  SyncAll,
  SyncMapping,
  Map,
  Flock,
  FcntlLock,
  Bind,
  Listen,
  Connect,
  SendTo,
  SendMessage,
  SendMessages,
  Signal,         // `flags` holds the signal.
  SetOwner,       // Names who gets a descriptor's signals.
  AdjustProcess,  // Sets a priority or a limit. If `flags` is given, it is 0 where the caller means itself.
  EnterProcess,   // Reaches into a process's memory or descriptors.
  Ipc,            // `flags` holds the flags of a call that finds an object, or the command of one that controls it.
  ExitProcess,
  ExitThread,
};

constexpr int kNoArgument = -1;

// Which arguments name a file: a descriptor, a path, or a path relative to a descriptor.
struct FileArguments {
  int descriptor = kNoArgument;
  int path = kNoArgument;
  bool follow = false;  // Whether a symbolic link at the end of the path is followed, unless a flag says otherwise.

  bool given() const { return descriptor != kNoArgument || path != kNoArgument; }
};

struct Call {
  int number = 0;
  const char* name = "";
  Shape shape = Shape::Change;
  Effect effect = Effect::Write;
  FileArguments target;
  FileArguments from;
  int flags = kNoArgument;
  int count = kNoArgument;  // Of the bytes that it writes, unless they are in a vector.
};

// Every system call of this architecture that the supervisor may stop at.
const std::vector<Call>& known_calls();

// A call that does to an absolute path what another does to the descriptor that is its first argument.
struct Twin {
  int number = 0;
  int path = 0;       // The index of that argument.
  int following = 0;  // How many arguments follow the descriptor, and so the path. Any others are zero.
};

std::optional<Twin> twin_that_takes_a_path(const Call& call);

// Calls that would get around the supervisor, each with the errno that it fails with.
const std::map<int, int>& refused_calls();

}  // namespace rerunproof
