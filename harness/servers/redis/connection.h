#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "servers/redis/protocol.h"

struct redisContext;

namespace rerunproof::redis {

// Where a server is, and how to log in.
struct Login {
  std::string host;  // Or the path of a socket.
  int port = 6379;
  std::string user = {};
  std::string password = {};
  int database = 0;
  bool uses_tls = false;
};

// From redis://USER:PASSWORD@HOST:PORT/NUMBER or rediss://. Throws UsageError, which never quotes it.
Login parse_login(const std::string& dsn);

struct Reply {
  std::string text;
  std::int64_t number = 0;
  std::vector<Reply> items;
};

// The harness's own connection to a server. Every member throws Doubt, also for a reply that is an error.
class Connection {
 public:
  explicit Connection(const Login& login, std::chrono::seconds patience = std::chrono::seconds(60));

  Reply ask(const Words& command) { return std::move(ask_all({command}).front()); }
  // In one round trip.
  std::vector<Reply> ask_all(const std::vector<Words>& commands);
  bool is_broken() const;

  // The numbers of those that hold keys.
  std::vector<int> databases();
  // Of the selected database, sorted.
  std::vector<std::string> keys();

 private:
  std::shared_ptr<redisContext> context_;
};

}  // namespace rerunproof::redis
