#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <list>
#include <mutex>
#include <string>
#include <thread>

#include "model/operation.h"
#include "support/files.h"
#include "targets/postgres/connection.h"
#include "targets/postgres/relay.h"
#include "targets/postgres/statement.h"

namespace rerunproof::postgres {

struct ProxyRules {
  // An Inspector, which is told whether the server's process for that connection is confined.
  std::function<void(const Statement&, std::string_view sql, bool is_confined)> inspect;
  // As ServerContext::confine, before any statement reaches that process. Null if it cannot be confined.
  std::function<std::shared_ptr<void>(int process)> confine;
  bool owns_backends = false;  // The server's processes are the harness's own, and may be sent signals.
  std::function<void(const std::string& label)> missed;  // If not, as in RelayRules.
};

// Stands between a pipeline and one database, on a loopback port. It logs in to the server itself, so the pipeline
// never has the server's password, and lets in only those who know a password of its own.
class Proxy {
 public:
  Proxy(Settings upstream, ProxyRules rules);
  Proxy(const Proxy&) = delete;
  Proxy& operator=(const Proxy&) = delete;
  ~Proxy();

  int port() const { return port_; }
  const std::string& password() const { return password_; }

  // As Server::listen.
  void listen(std::function<bool(const Operation&)> listener);

  // Hangs up on every client, and waits until the server has done all that they sent and has ended their sessions.
  // False if that takes longer than `patience`. Rethrows what a listener threw.
  bool hang_up(std::chrono::milliseconds patience);

 private:
  struct Client {
    Descriptor socket;
    std::future<void> served;
  };

  void accept_clients();
  void serve(int socket);
  void relay_cancel(const std::string& key);
  RelayRules relay_rules(bool is_confined);
  bool passes(const std::string& point);

  Settings upstream_;
  ProxyRules rules_;
  std::string password_;
  Descriptor door_;
  int port_ = 0;
  std::atomic<bool> closing_ = false;

  std::mutex listener_mutex_;
  std::function<bool(const Operation&)> listener_;
  bool holding_ = false;
  std::exception_ptr listener_error_;

  std::mutex cancellers_mutex_;
  std::map<std::string, std::function<void()>> cancellers_;  // By the key that each client was given.

  std::mutex clients_mutex_;
  std::list<Client> clients_;
  std::thread doorman_;
};

}  // namespace rerunproof::postgres
