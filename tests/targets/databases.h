#pragma once

#include "servers/postgres/cluster.h"
#include "tests/targets/fixture.h"

namespace rerunproof::test {

// One target, of the kind of database that the parameter names.
class DatabaseTest : public TargetTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    config.targets = {{GetParam(), "app.db"}};
    NEEDS_TOOL(GetParam() != "duckdb" || use_stacks(), "no DuckDB; run ci/install-stacks.sh");
    if (GetParam() != "postgres") return;
    NEEDS_TOOL(postgres::installed_server(), "PostgreSQL's server is not installed");
    server_.emplace(ServerOptions{}, ServerContext{}).ask("");
    config.targets[0].location = postgres::conninfo_of(server_->settings_for("postgres"));
  }

  void sql(const std::string& script) {
    if (GetParam() == "sqlite") shell("sqlite3 -bail app.db " + shell_quote("PRAGMA synchronous = OFF;" + script));
    if (GetParam() == "duckdb") duckdb("app.db", script + ";");
    if (server_) postgres::Connection(postgres::parse_dsn(config.targets[0].location)).run(script);
  }

  // The state of a new database after a script.
  State after(const std::string& script) {
    std::filesystem::remove(folder / "app.db");
    if (server_) sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
    sql(script);
    State state = read();
    EXPECT_EQ(state.unreadable, std::nullopt);
    return state;
  }

 private:
  std::optional<postgres::Cluster> server_;
};

inline std::string kind_of_database(const testing::TestParamInfo<std::string>& info) { return info.param; }

}  // namespace rerunproof::test
