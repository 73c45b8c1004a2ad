#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/error.h"

struct st_mysql;
struct st_mysql_field;

namespace rerunproof::mysql {

struct Settings {
  std::string host = "localhost";
  unsigned port = 0;  // With none, localhost is reached through a socket.
  std::string socket;
  std::string user;
  std::string password;
  std::string database;
  bool requires_tls = false;
  bool verifies_server = false;
  std::string authority;  // A file of certificates.
};

// Takes mysql://USER:PASSWORD@HOST:PORT/DATABASE, with the options socket, ssl-mode and ssl-ca. Throws UsageError,
// which never quotes the text.
Settings parse_dsn(const std::string& dsn);

struct SqlError : Doubt {
  SqlError(const std::string& message, unsigned number) : Doubt(message), code(number) {}
  unsigned code;
};

using TextRow = std::vector<std::string>;
using TextRows = std::vector<TextRow>;

// A NULL has no data().
using RowView = std::span<const std::string_view>;

// A connection of the harness's own, in UTC and whatever the server's defaults. For one thread at a time.
class Connection {
 public:
  // Throws SqlError.
  explicit Connection(const Settings& settings);

  // These run one statement, and throw SqlError or Cancelled. run() gives NULL as "".
  TextRows run(const std::string& sql);
  void stream(const std::string& sql, const std::function<void(const st_mysql_field*, std::size_t count)>& start,
              const std::function<void(RowView)>& visit);

  bool is_alive();
  bool had_warnings() const;

 private:
  [[noreturn]] void fail() const;

  std::unique_ptr<st_mysql, void (*)(st_mysql*)> connection_;
};

std::string backquoted(const std::string& name);
std::string literal(std::string_view text);

}  // namespace rerunproof::mysql
