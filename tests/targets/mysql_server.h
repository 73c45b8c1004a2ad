#pragma once

#include <fmt/core.h>

#include <regex>
#include <string>

#include "model/text.h"
#include "servers/mysql/instance.h"
#include "servers/relay/sockets.h"

namespace rerunproof::test {

// A server as a user has one: on a loopback port, with TLS and passwords. Its user `etl` owns the database `shop`.
class MysqlServer {
 public:
  static constexpr const char* kPassword = "hunter2-Tr0ub4dor";

  static bool is_installed() { return mysql::installed_server().has_value(); }

  MysqlServer() {
    const std::string options = R"(--no-defaults --datadir="$2/data" --innodb-log-file-size=4M --debug-no-sync \
                                   --innodb-flush-method=nosync --skip-name-resolve)";
    folder_.run(fmt::format(R"(set -e
      mariadb-install-db {} --skip-test-db --auth-root-authentication-method=normal
      openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout key -out cert)",
                            options));
    folder_.start(fmt::format(R"("$1/mariadbd" {} --bind-address=127.0.0.1 --port={} --socket="$2/socket" \
                                 --character-set-server=utf8mb4 --ssl-key="$2/key" --ssl-cert="$2/cert")",
                              options, port()),
                  "KILL",
                  [this] { root_.emplace(mysql::Settings{.socket = folder_.path() / "socket", .user = "root"}); });
    run(fmt::format("create database shop; use shop; grant all on shop.* to etl@'127.0.0.1' identified by '{}'",
                    kPassword));
  }

  int port() const { return port_.number(); }
  std::string dsn() const {
    return fmt::format("mysql://etl:{}@127.0.0.1:{}/shop?ssl-mode=required", kPassword, port());
  }

  // Gives the rows of the last statement. No string may hold a semicolon.
  mysql::TextRows run(const std::string& script) {
    mysql::TextRows rows;
    for (const std::string& sql : split(script, ';')) {
      if (!trim(sql).empty()) rows = root_->run(sql);
    }
    return rows;
  }

  void clear() { run("drop table if exists orders"); }
  void store(const std::string& sql, const std::string& /*json_lines*/) {
    run(std::regex_replace(replace_all(sql, "TIMESTAMPTZ", "DATETIME(6)"), std::regex(R"((\d)Z')"), "$1'"));
  }

 private:
  wire::ReservedPort port_;
  ServerFolder folder_{{.name = "mysql", .programs = mysql::installed_server()->parent_path()}};
  std::optional<mysql::Connection> root_;
};

}  // namespace rerunproof::test
