#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "servers/postgres/connection.h"
#include "servers/postgres/relay.h"
#include "servers/postgres/statement.h"
#include "servers/relay/acceptor.h"
#include "servers/relay/gate.h"

namespace rerunproof::postgres {

struct ProxyRules {
  // An Inspector, which is told whether the server's process for that connection is confined.
  std::function<void(const Statement&, std::string_view sql, bool is_confined)> inspect;
  // As ServerContext::confine, before any statement reaches that process. Null if it cannot be confined.
  std::function<std::shared_ptr<void>(int process)> confine;
  bool owns_backends = false;  // The server's processes are the harness's own, and may be sent signals.
  std::function<void(const std::string& label)> missed;  // If not, as in RelayRules.
  std::string source = {};                               // Its name, if the database is a source.
  std::optional<std::string> original = {};  // The name of the user's database, if this one is a clone of it.
};

// Stands between a pipeline and one database, on a loopback port. It logs in to the server itself, so the pipeline
// never has the server's password, and lets in only those who know a password of its own.
class Proxy {
 public:
  Proxy(Settings upstream, ProxyRules rules);
  Proxy(const Proxy&) = delete;
  Proxy& operator=(const Proxy&) = delete;
  ~Proxy() { closing_ = true; }

  const wire::Acceptor& doors() const { return doors_; }
  // The same for every proxy, since a pipeline has only one PGPASSWORD.
  static const std::string& password();

  void listen(WireListener listener) { gate_.listen(std::move(listener)); }

  // Hangs up on every client, and waits until the server has done all that they sent and has ended their sessions.
  // False if that takes longer than `patience`. Rethrows what a listener threw.
  bool hang_up(std::chrono::milliseconds patience);

 private:
  void serve(int socket, Door door);
  void admit(const std::string& database);
  void relay_cancel(const std::string& key);
  RelayRules relay_rules(bool is_confined, Door door);
  Passage passage_at(const std::string& point);

  Settings upstream_;
  ProxyRules rules_;
  std::atomic<bool> closing_ = false;
  wire::Gate gate_;

  std::mutex cancellers_mutex_;
  std::map<std::string, std::function<void()>> cancellers_;  // By the key that each client was given.

  std::mutex alias_mutex_;
  std::optional<std::string> alias_;  // What the running command calls the database, beside its true name.

  wire::Acceptor doors_;  // Last, since its threads use the rest.
};

}  // namespace rerunproof::postgres
