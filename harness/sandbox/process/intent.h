#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/operation.h"
#include "sandbox/process/calls.h"
#include "sandbox/process/redirector.h"
#include "sandbox/process/tracee.h"

namespace rerunproof {

// A thread that is about to make a call.
struct Stop {
  const Tracee& tracee;
  const Call& call;
  const CallEntry& entry;

  pid_t thread() const { return tracee.thread(); }
  std::uint64_t argument(int index) const { return index == kNoArgument ? 0 : entry.arguments.at(index); }
  int descriptor() const { return static_cast<int>(argument(call.target.descriptor)); }
  std::uint64_t flags() const { return argument(call.flags); }
  Operation operation(Effect effect, std::string path = {}) const { return {effect, call.name, std::move(path)}; }
};

// What a stopped call is about to do, and what the sandbox makes of it.
struct Intent {
  std::optional<std::int64_t> answer;  // The call is not made, and returns this: a count, or a negative errno.
  Redirection redirection;
  std::optional<Operation> operation;  // For the observer.
  bool runs_alone = false;             // It changes files, or would if another call got in first.
  bool may_block = false;              // It may wait for another process.
  std::string overwrites;              // An absolute path whose old entry is gone if the call succeeds.

  bool counts_bytes = false;      // A write that starts at Operation::offset and returns its length.
  int position_of = kNoArgument;  // The descriptor whose position that offset was taken from.
  std::uint64_t requested = 0;    // How many bytes it is to write, where one argument says so.
  Redirection on_a_full_disk;     // The same write, cut short where the last free block would end.
};

}  // namespace rerunproof
