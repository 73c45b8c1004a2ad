#pragma once

#include <sys/types.h>

#include <string>
#include <unordered_map>

#include "model/footprint.h"

namespace rerunproof {

// Tells how much of a folder's listing a thread has used. That is all of it, unless the listing was lz4-java's. Spark
// and Kafka's clients load that library, which looks through the temporary folder for old copies of itself and for
// nothing else, and then makes a lock file there.
class ListingWatch {
 public:
  explicit ListingWatch(Footprint& footprint) : footprint_(footprint) {}

  void lists(pid_t thread, const std::string& folder);
  // An earlier listing of the thread's is then not the last.
  void opens_a_folder(pid_t thread);
  void creates(pid_t thread, const std::string& path);
  // Must be called before the footprint is read.
  void finish();

 private:
  Footprint& footprint_;
  std::unordered_map<pid_t, std::string> last_listed_;  // Not yet in the footprint.
};

}  // namespace rerunproof
