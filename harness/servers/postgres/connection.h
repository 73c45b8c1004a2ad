#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "model/error.h"

struct pg_conn;
struct pg_result;

namespace rerunproof::postgres {

// libpq's connection keywords and their values.
using Settings = std::map<std::string, std::string>;

// Takes a URI, keyword=value pairs or a database's name. Throws UsageError, which never quotes the text.
Settings parse_dsn(const std::string& dsn);

Settings with_database(Settings settings, const std::string& name);

std::string conninfo_of(const Settings& settings);

struct SqlError : Doubt {
  SqlError(const std::string& message, std::string sqlstate) : Doubt(message), code(std::move(sqlstate)) {}
  std::string code;
};

using TextRows = std::vector<std::vector<std::string>>;

// A connection of the harness's own. For one thread at a time.
class Connection {
 public:
  // Throws Doubt.
  explicit Connection(const Settings& settings);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  // Waits for the server's end to go too, since a database with a session can be neither renamed nor dropped.
  ~Connection();

  // Runs statements, and returns the last one's rows, with NULL as "". Throws SqlError.
  TextRows run(const std::string& sql);

  // Runs one statement. `visit` gets results of one row, then one of none. Throws SqlError, or Cancelled.
  void stream(const std::string& sql, const std::function<void(const pg_result*)>& visit);

  std::string literal(const std::string& text) const;
  pg_conn* get() const { return connection_.get(); }

 private:
  void await_result();
  void abandon_statement();

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
};

}  // namespace rerunproof::postgres
