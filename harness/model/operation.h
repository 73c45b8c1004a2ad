#pragma once

#include <cstdint>
#include <string>

namespace rerunproof {

// What a system call, or a message to a server, does.
enum class Effect {
  // These change state, so each is a point.
  Create,    // An open that makes a file; also mknod and a bind to a path.
  Write,     // Any write, copy_file_range, sendfile, splice or fallocate.
  Truncate,  // Also an open with O_TRUNC of an existing file.
  Sync,      // fsync and fdatasync of a file or folder; sync and syncfs, with an empty path.
  Rename,
  Link,  // Hard or symbolic; `path` is the new name.
  Remove,
  MakeFolder,
  SetMetadata,  // Mode or times.
  Map,          // Shared and writable. The stores that follow cannot be seen.
  Send,         // To a server.
  Exit,         // The first process is about to exit.
  // These change nothing, and are reported only on request.
  Lock,    // flock, or an fcntl that takes or releases a lock.
  Open,    // Any other open.
  Probe,   // stat and access.
  Output,  // A write to another process, as through a pipe. `path` names the program that writes.
};

inline bool changes_state(Effect effect) { return effect < Effect::Lock; }

// Where a point lies in an exchange with a server.
enum class Moment {
  None,    // It is no point of the relay's.
  Before,  // The server has not had the request.
  During,
  After,  // The server has done it, and the client has no reply.
};
inline constexpr const char* kMomentNames[] = {"", "before", "during", "after"};

// What the relay knows of the message at one of its points.
struct WireTraits {
  Moment moment = Moment::None;
  bool takes_status = false;  // An HTTP status can be sent in its place.
  bool to_source = false;
  bool only_reads = false;  // A kill here leaves what it would at the next point, so only other faults strike here.
  bool removes = false;     // It takes rows or objects away.
  bool is_notice = false;
};

// Why a server has not answered a client yet.
enum class ServerWait { None, Work, Lock };

struct Operation {
  Effect effect = Effect::Write;
  std::string call;  // The system call's name, or the kind of message.
  // Relative to the workspace ("." is its root), or absolute outside it. For Send, the peer or the statement.
  std::string path;
  // For Rename and a hard Link, the name that exists beforehand, where `path` is the new one. Either is empty
  // if it is passed through, and `from` also for a file that had no name.
  std::string from;
  int process = 0;
  // For Write, the bytes touched, known once the call has returned. A length of 0 means "anywhere".
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
  bool synced = false;  // A Write through O_SYNC or O_DSYNC, or a Link whose nameless file was synced.
  WireTraits wire = {};
  std::string shape = {};  // For a Send whose `path` may hold a random name: the same with a * for it.
  bool nested = false;     // A Lock on a file on which the caller holds one already.
};

// A point of the relay's, which is named by its moment and its label: "before INSERT orders".
inline Operation wire_operation(std::string server, const std::string& label, WireTraits traits,
                                const std::string& shape = {}) {
  const std::string start = kMomentNames[static_cast<int>(traits.moment)] + std::string(" ");
  return {.effect = Effect::Send,
          .call = std::move(server),
          .path = start + label,
          .wire = traits,
          .shape = shape.empty() ? "" : start + shape};
}

}  // namespace rerunproof
