#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "process/calls.h"
#include "process/locator.h"
#include "process/supervisor.h"
#include "process/tracee.h"

namespace rerunproof {

// What a stopped call is about to do.
struct Intent {
  int refusal = 0;                     // An errno, if the sandbox forbids it.
  std::optional<Operation> operation;  // For the observer.
  std::string outside;                 // A file elsewhere that it changes.
  bool runs_alone = false;             // It changes files, or would if another call got in first.
  bool may_block = false;              // It may wait for another process.

  bool counts_bytes = false;      // A write that starts at Operation::offset and returns its length.
  int position_of = kNoArgument;  // The descriptor whose position that offset was taken from.
};

// Turns system calls into operations, and notes in the outcome what the sandbox refuses and what it cannot see.
class Decoder {
 public:
  Decoder(const Launch& launch, Outcome& outcome);

  // Throws Hidden. Asking again about the same stop does no harm.
  Intent decode(const Tracee& tracee, const Call& call, const CallEntry& entry);

  // Fills in what is known only from the result of a call that succeeded. False if it did nothing after all.
  static bool complete(const Tracee& tracee, Intent& intent, std::uint64_t result);

 private:
  struct Stop;

  Place locate(const Stop& stop, const FileArguments& file, bool follow, bool only_looks = false);
  Intent touch(const Stop& stop, Effect effect, const Place& target, const Place& from = {});
  Intent refuse(const Place& place);

  Intent open(const Stop& stop);
  Intent write(const Stop& stop);
  Intent change(const Stop& stop);
  Intent guard(const Stop& stop);
  Intent lock(const Stop& stop);
  Intent map(const Stop& stop);
  Intent bind(const Stop& stop);
  Intent network(const Stop& stop);
  Intent send(const Stop& stop, const Place& socket) const;

  const Launch& launch_;
  Outcome& outcome_;
  Locator locator_;
  std::unordered_map<std::string, std::string> peers_;  // By Place::name of a socket that has connected.
};

// Adds to one of an outcome's sets, unless it is full.
void note(std::set<std::string>& names, const std::string& name);

}  // namespace rerunproof
