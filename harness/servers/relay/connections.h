#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <future>
#include <list>
#include <memory>

#include "servers/relay/channel.h"
#include "servers/relay/gate.h"
#include "support/files.h"
#include "support/guarded.h"

namespace rerunproof::wire {

// The connections that one worker's commands make to the harness, each served on a thread of its own. For any thread.
class Connections {
 public:
  Connections() = default;
  Connections(const Connections&) = delete;
  Connections& operator=(const Connections&) = delete;
  ~Connections();

  Gate& gate() { return gate_; }

  // Serves the first client that comes to `listener`, and no other. The connection is shut down when `serve` returns.
  void accept(Descriptor listener, std::function<void(Channel&)> serve);

  // Hangs up on every client. False if some are still being served after `patience`.
  bool hang_up(std::chrono::milliseconds patience);
  // After that: ends a Hold, and gives the first error that serving threw.
  std::exception_ptr reopen();

 private:
  struct Client {
    std::shared_ptr<Guarded<Descriptor>> socket;  // The listener, and then the connection.
    std::future<void> served;
  };

  void serve_first(Guarded<Descriptor>& socket, const std::function<void(Channel&)>& serve);

  Gate gate_;
  Guarded<std::exception_ptr> error_;
  Guarded<std::list<Client>> clients_;
};

}  // namespace rerunproof::wire
