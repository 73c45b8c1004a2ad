#pragma once

#include <string>
#include <vector>

#include "sandbox/process/sandbox.h"

namespace rerunproof {

// The steps that put a new process into its sandbox, worked out before the fork.
class Isolation {
 public:
  struct Bind {
    std::string source;
    std::string target;
    int descriptor = -1;
  };

  explicit Isolation(const Sandbox& sandbox);
  // With no binds there is no namespace.
  Isolation(std::vector<Bind> binds, std::string folder);

  // For the child of a fork: async-signal-safe. Returns null, or the step that failed, with errno set.
  const char* enter();

 private:
  const char* unshare_mounts() const;
  const char* mount_all();

  std::vector<Bind> binds_;
  std::string folder_;
  std::string user_map_;  // Empty for root, who would lose its rights over other users' files in a user namespace.
  std::string group_map_;
};

}  // namespace rerunproof
