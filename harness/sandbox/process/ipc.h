#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>

#include "sandbox/process/intent.h"
#include "sandbox/process/supervisor.h"

namespace rerunproof {

enum class IpcKind { Memory, Semaphores, Messages, PosixQueue };

// Gives a scenario System V objects and POSIX message queues of its own, and keeps it from the machine's.
// An object lasts until every launch that has used it has ended.
class Ipc {
 public:
  Ipc(const Sandbox& sandbox, Outcome& outcome) : sandbox_(sandbox), outcome_(outcome) {}
  Ipc(const Ipc&) = delete;
  Ipc& operator=(const Ipc&) = delete;
  ~Ipc() { release(); }

  Intent decide(const Stop& stop);

  // Notes what the run left, and what it looked for in vain.
  void finish();

 private:
  using Key = std::pair<IpcKind, std::string>;

  Intent get(const Stop& stop, IpcKind kind);
  Intent use(const Stop& stop, IpcKind kind);
  Intent name_queue(const Stop& stop);
  void release();

  const Sandbox& sandbox_;
  Outcome& outcome_;
  std::map<Key, std::string> missed_;  // Each with its name as a blind spot.
  std::set<Key> made_;
};

}  // namespace rerunproof
