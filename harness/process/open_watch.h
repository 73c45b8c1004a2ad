#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>

#include "model/footprint.h"
#include "process/tracee.h"

namespace rerunproof {

// Tells whether a file that was opened for reading is read. Reads do not stop, so the thread is followed call by call
// instead: the content counts as seen unless it closes the file having only asked what it is, tried its lock, or
// removed it. That is how the JVM clears the counters of a dead one.
class OpenWatch {
 public:
  explicit OpenWatch(Footprint& footprint) : footprint_(footprint) {}

  // From now on the thread must be resumed with Tracee::finish_call, for as long as it is followed.
  void follow(pid_t thread, std::string path) { opens_[thread] = {std::move(path)}; }
  bool follows(pid_t thread) const { return opens_.contains(thread); }

  // At Event::Returned. True if that was the start of a call, which means nothing to anybody else.
  bool step(const Tracee& tracee);
  void forget(pid_t thread);

 private:
  struct Open {
    std::string path;
    std::optional<std::int64_t> descriptor;
    bool is_measured = false;
  };

  Footprint& footprint_;
  std::unordered_map<pid_t, Open> opens_;
};

}  // namespace rerunproof
