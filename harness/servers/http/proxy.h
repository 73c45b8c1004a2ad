#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "servers/endpoint.h"
#include "servers/http/stream.h"

namespace rerunproof::http {

// These are called from any thread.
struct ProxyRules {
  // Its `call`, its `path` and `shape` without the word for the moment, and its traits. Nothing if it is refused.
  std::function<std::optional<Operation>(const Message& request, const Client& client)> name;
  // Nothing: the server hung up.
  std::function<std::optional<Message>(const Message& request, const Client& client)> answer;
  Message unavailable;  // The 503.
};

// Gives the points of HTTP requests. One that may change something has a point before it and one before its reply, and
// runs alone, so that each state between two of them is well defined. One that only reads has a point before it, and
// one in the middle of its reply's body.
class Proxy {
 public:
  explicit Proxy(ProxyRules rules) : rules_(std::move(rules)) {}

  // From any thread.
  void serve(Client& client);

 private:
  bool relay(Client& client, const Message& request);

  ProxyRules rules_;
  std::mutex changing_;
};

}  // namespace rerunproof::http
