#pragma once

#include <sys/types.h>

#include <atomic>

namespace rerunproof::postgres {

// While this exists, a server process on this machine stops each time that it has sent something on its connection.
//
// Those are the moments at which a real server finds that its client has gone, and it does not wait at them by itself.
// The kernel raises SIGSTOP within the sender's own system call, so the process runs no further, whatever the load.
class BackendStop {
 public:
  // `socket` is the harness's end of a Unix socket. Throws Doubt.
  BackendStop(int socket, pid_t backend);
  BackendStop(const BackendStop&) = delete;
  BackendStop& operator=(const BackendStop&) = delete;
  ~BackendStop();

  // For when something has arrived, which may be just before the signal does. False if no stop came with it.
  bool await_stop(const std::atomic<bool>& abandoned) const;

  void resume() const;
  // It ends at its next check for interrupts, as it does after a send has failed.
  void abandon_call() const;

 private:
  char state() const;

  int socket_;
  pid_t backend_;
};

}  // namespace rerunproof::postgres
