#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "servers/http/stream.h"
#include "servers/relay/acceptor.h"
#include "servers/relay/gate.h"
#include "support/guarded.h"

namespace rerunproof::http {

// These are called from any thread.
struct ProxyRules {
  // Its `call`, its `path` and `shape` without the word for the moment, and whether it goes to a source and only reads.
  std::function<Operation(const Message& request)> name;
  // Nothing: the server hung up.
  std::function<std::optional<Message>(const Message& request, Door door)> answer;
  Message unavailable;  // The 503.
};

// Gives the points of HTTP requests. One that may change something has a point before it and one before its reply, and
// runs alone, so that each state between two of them is well defined. One that only reads has a point before it, and
// one in the middle of its reply's body.
class Proxy {
 public:
  explicit Proxy(ProxyRules rules);

  const wire::Acceptor& doors() const { return doors_; }
  void listen(WireListener listener) { gate_.listen(std::move(listener)); }

  // Hangs up on every client. False if some request is still with the server after `patience`.
  bool hang_up(std::chrono::milliseconds patience) { return doors_.hang_up(patience); }
  // After that: ends a Hold, and rethrows what the listener or the rules threw.
  void reopen();
  // Both, for a run that has failed already.
  void abandon(std::chrono::milliseconds patience);

 private:
  void serve(int socket, Door door);
  bool relay(Stream& client, const Message& request, Door door);
  Passage passage_at(const std::string& moment, Operation point, Door door);

  ProxyRules rules_;
  wire::Gate gate_;
  std::mutex changing_;
  Guarded<std::exception_ptr> error_;
  wire::Acceptor doors_;  // Last, since its threads use the rest.
};

// What keeps a client from sending its requests for 127.0.0.1 to a proxy that the environment names.
std::map<std::string, std::string> direct_to_loopback();

}  // namespace rerunproof::http
