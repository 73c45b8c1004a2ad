#pragma once

#include <sys/types.h>

#include <atomic>
#include <future>
#include <thread>

#include "sandbox/process/supervisor.h"

namespace rerunproof {

// Gives a sandbox's files and network to a process that is already running, such as a database server's, and to its
// children. It stops at every system call, and no fault strikes it.
class Confinement {
 public:
  // Returns once the process can make no call unseen. Throws Doubt.
  Confinement(pid_t process, Sandbox sandbox, std::shared_ptr<Network> network);

  // Whether job control has stopped it.
  bool is_suspended() const { return suspended_; }

 private:
  void trace(pid_t process, std::promise<int> attached);

  Launch launch_;
  std::atomic<bool> suspended_ = false;
  std::jthread thread_;  // Ends with the process, so the destructor waits for that.
};

}  // namespace rerunproof
