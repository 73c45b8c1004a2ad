#pragma once

#include <sys/socket.h>

#include <atomic>
#include <future>
#include <list>
#include <thread>

#include "model/text.h"
#include "sandbox/routes/loopback.h"
#include "servers/endpoint.h"
#include "support/guarded.h"

namespace rerunproof::test {

// Lets a client that is not traced reach an endpoint, through a real port of 127.0.0.1.
class OpenEndpoint {
 public:
  explicit OpenEndpoint(Endpoint& endpoint) : endpoint_(endpoint), thread_([this] { accept_clients(); }) {}
  OpenEndpoint(const OpenEndpoint&) = delete;
  OpenEndpoint& operator=(const OpenEndpoint&) = delete;
  ~OpenEndpoint() {
    ::shutdown(listener_.get(), SHUT_RDWR);
    thread_.join();
    for (const Served& each : *clients_.lock()) ::shutdown(each.socket.get(), SHUT_RDWR);
  }

  unsigned port() const { return port_of(listener_); }
  wire::Gate& gate() { return gate_; }

  // The endpoint's, with this port. It must be the first of its config.
  Variables environment() const {
    Variables variables = endpoint_.environment();
    for (auto& [name, value] : variables) value = replace_all(value, "61001", std::to_string(port()));
    return variables;
  }

  // As after a command. Rethrows what serving threw.
  void settle() {
    std::list<Served> ending = std::exchange(*clients_.lock(), {});
    for (const Served& each : ending) ::shutdown(each.socket.get(), SHUT_RDWR);
    for (Served& each : ending) each.done.get();
    gate_.reopen();
    endpoint_.settle();
  }

 private:
  struct Served {
    Descriptor socket;
    std::future<void> done;
  };

  void accept_clients() {
    for (int socket = 0; (socket = ::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      const auto clients = clients_.lock();
      clients->push_back({Descriptor(socket), std::async(std::launch::async, [this, socket] {
                            const std::shared_ptr<void> closer(nullptr,
                                                               [socket](void*) { ::shutdown(socket, SHUT_RDWR); });
                            wire::Channel channel(socket);
                            Client client{channel, {Destination::Kind::Local, {"127.0.0.1"}, port()}, &gate_};
                            endpoint_.serve(client);
                          })});
    }
  }

  Endpoint& endpoint_;
  wire::Gate gate_;
  Descriptor listener_ = listen_on_loopback(AF_INET, SOCK_STREAM);
  Guarded<std::list<Served>> clients_;
  std::thread thread_;
};

}  // namespace rerunproof::test
