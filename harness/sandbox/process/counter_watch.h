#pragma once

#include <sys/types.h>

#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "model/footprint.h"

namespace rerunproof {

// Keeps a JVM's clearing of dead JVMs' counter files out of a footprint. HotSpot does that as it starts, makes no use
// of what it finds, and then creates its own file in the same thread. Any other look at those files counts.
class CounterWatch {
 public:
  explicit CounterWatch(Footprint& footprint) : footprint_(footprint) {}

  // False if this is no look at counter files, and so is for the caller to note.
  bool holds_back(pid_t thread, const std::string& path, Aspect aspect);
  void creates(pid_t thread, const std::string& path);
  // Must be called before the footprint is read.
  void finish();

 private:
  Footprint& footprint_;
  std::unordered_map<pid_t, std::vector<std::pair<std::string, Aspect>>> looks_;  // Not yet in the footprint.
};

}  // namespace rerunproof
