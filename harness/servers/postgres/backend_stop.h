#pragma once

#include <sys/types.h>

#include "servers/postgres/cluster.h"
#include "servers/postgres/conversation.h"
#include "servers/relay/session.h"

namespace rerunproof::postgres {

// During a call that may commit and go on, stops the server's process each time that it has sent something.
//
// Those are the moments at which a real server finds that its client has gone, and it does not wait at them by itself.
// The kernel raises SIGSTOP within the sender's own system call, so the process runs no further, whatever the load. The
// first such moment in each of the call's transactions is a point.
class BackendStop : public wire::CallWatch {
 public:
  // `socket` is the harness's end of a Unix socket.
  BackendStop(int socket, pid_t backend, const Conversation& conversation, Cluster& cluster)
      : socket_(socket), backend_(backend), conversation_(conversation), cluster_(cluster) {}
  BackendStop(const BackendStop&) = delete;
  BackendStop& operator=(const BackendStop&) = delete;
  ~BackendStop() override { disarm(); }

  void update(bool is_wanted) override;
  bool await_stop() override;
  std::optional<wire::WirePoint> point() override;
  void resume(bool abandons_call) override;

 private:
  void disarm();
  char state() const;

  int socket_;
  pid_t backend_;
  const Conversation& conversation_;
  Cluster& cluster_;
  bool is_armed_ = false;
  TextRows transaction_;  // That of the last point.
};

}  // namespace rerunproof::postgres
