#pragma once

#include <filesystem>
#include <map>
#include <mutex>

#include "model/digest.h"

namespace rerunproof::postgres {

// Makes equal files one, by hard links. A saved database is 300 files, nearly all the same as in the last one, and once
// they have reached the disk it can take most of a second to remove each such database. For any thread.
class FileSharing {
 public:
  // The files in `folder` must never be written or removed while this is in use. One that cannot be shared stays.
  void add(const std::filesystem::path& folder);

 private:
  std::mutex mutex_;
  std::map<Digest, std::filesystem::path> first_with_;
};

}  // namespace rerunproof::postgres
