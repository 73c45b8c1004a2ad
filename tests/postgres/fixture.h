#pragma once

#include <gmock/gmock.h>

#include <string>

#include "model/report.h"
#include "servers/postgres/cluster.h"
#include "tests/support/optional_tool.h"
#include "tests/support/scratch.h"

namespace rerunproof::test {

class WithPostgres : public testing::Test {
 protected:
  void SetUp() override { NEEDS_TOOL(postgres::installed_server(), "PostgreSQL's server is not installed"); }

  // Runs the harness in the folder, expects this exit status, and returns the report.
  Report check(const std::string& arguments, int status);

  Scratch folder;
};

const CheckResult& result_of(const Report& report, const std::string& id);

// A server as a user has one: on a loopback port, with TLS and passwords. Its ordinary user `etl` owns the database
// `shop`, whose search_path is `sales`.
class UsersServer {
 public:
  static constexpr const char* kPassword = "hunter2-Tr0ub4dor";

  UsersServer();
  UsersServer(const UsersServer&) = delete;
  UsersServer& operator=(const UsersServer&) = delete;
  ~UsersServer();

  int port() const { return port_; }
  std::string dsn(const std::string& database = "shop") const;

  // What psql prints for it, unaligned.
  std::string ask(const std::string& sql, const std::string& database = "shop") const;
  void as_admin(const std::string& sql, const std::string& database = "shop") const;
  std::string databases() const { return ask("select string_agg(datname, ' ' order by datname) from pg_database"); }

 private:
  void as_owner(const std::string& script) const;

  Scratch folder_;
  int port_;
};

}  // namespace rerunproof::test
