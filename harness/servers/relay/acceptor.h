#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <list>
#include <mutex>
#include <string>
#include <thread>

#include "servers/endpoint.h"
#include "support/files.h"

namespace rerunproof::wire {

// Listens on a loopback port for each Door, and serves each client on a thread of its own.
class Acceptor {
 public:
  // `serve` must not throw. The connection is shut down when it returns. Throws Doubt.
  explicit Acceptor(std::function<void(int socket, Door door)> serve);
  Acceptor(const Acceptor&) = delete;
  Acceptor& operator=(const Acceptor&) = delete;
  ~Acceptor();

  int port(Door door) const { return ports_.at(static_cast<std::size_t>(door)); }
  std::string address(Door door) const { return "127.0.0.1:" + std::to_string(port(door)); }

  // Hangs up on every client. False if some are still being served after `patience`.
  bool hang_up(std::chrono::milliseconds patience);

 private:
  struct Client {
    Descriptor socket;
    std::future<void> served;
  };

  void accept_clients();
  void accept_waiting();

  std::function<void(int, Door)> serve_;
  std::array<Descriptor, 2> doors_;
  std::array<int, 2> ports_ = {};
  std::atomic<bool> closing_ = false;

  std::mutex clients_mutex_;
  std::list<Client> clients_;
  std::thread thread_;
};

}  // namespace rerunproof::wire
