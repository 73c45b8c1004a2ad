#pragma once

#include <fmt/core.h>

#include <map>
#include <string>

#include "formats/json.h"
#include "model/text.h"
#include "servers/redis/connection.h"
#include "servers/relay/sockets.h"
#include "servers/throwaway/server_folder.h"

namespace rerunproof::test {

// A Redis as a user has one: on a loopback port, with a password. Its keys are in database 2.
class RedisServer {
 public:
  static constexpr const char* kPassword = "hunter2-Tr0ub4dor";
  static bool is_installed() { return find_program("redis-server").has_value(); }

  RedisServer() {
    folder_.start(
        fmt::format(R"("$1/redis-server" --bind 127.0.0.1 --port {} --save '' --requirepass {})", port(), kPassword),
        "KILL", [this] { clear(); });
  }

  int port() const { return port_.number(); }
  std::string dsn() const { return fmt::format("redis://:{}@127.0.0.1:{}/2", kPassword, port()); }
  redis::Reply ask(const redis::Words& command) const {
    return redis::Connection(redis::parse_login(dsn())).ask(command);
  }
  void clear() const { ask({"FLUSHALL"}); }

  // Each row is the hash orders:ID. One that comes again gets a key of its own.
  void store(const std::string& /*sql*/, const std::string& json_lines) const {
    std::map<std::string, int> turns;
    for (const std::string& line : split(trim(json_lines), '\n')) {
      const formats::JsonValue row = formats::parse_json(line).value();
      const std::string key = "orders:" + row.items.at(0).text;
      redis::Words command = {"HSET", ++turns[key] == 1 ? key : fmt::format("{}:{}", key, turns[key])};
      for (const formats::JsonValue& cell : row.items) command.insert(command.end(), {cell.name, cell.text});
      ask(command);
    }
  }

 private:
  wire::ReservedPort port_;
  ServerFolder folder_{{.name = "redis", .programs = find_program("redis-server").value().parent_path()}};
};

}  // namespace rerunproof::test
