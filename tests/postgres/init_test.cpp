#include <fmt/core.h>

#include "tests/postgres/fixture.h"

namespace rerunproof::test {
namespace {

using testing::HasSubstr;

class PostgresInit : public WithPostgres {};

TEST_F(PostgresInit, ProposesAThrowawayServerAndLeavesTheUsersOwnAlone) {
  const UsersServer server;
  server.ask("create table orders (id int)");
  folder.write("load.sh",
               "psql -Xq -d shop -v ON_ERROR_STOP=1 -c 'insert into orders values (1)' && echo id > staged.csv");
  const std::string init =
      fmt::format("PGHOST=127.0.0.1 PGPORT={} PGUSER=etl PGPASSWORD={} PGDATABASE=shop rerunproof init ", server.port(),
                  UsersServer::kPassword);
  const Finished unprepared = folder.shell(init + "-- sh load.sh");
  EXPECT_EQ(unprepared.status, 3);
  EXPECT_THAT(unprepared.err, HasSubstr("Give init a --setup that makes its tables"));

  const Finished done = folder.shell(init + R"sh(--setup 'psql -Xqc "create table orders (id int)"' -- sh load.sh)sh");
  ASSERT_EQ(done.status, 0) << done.err;
  EXPECT_THAT(folder.read("rerunproof.yaml"), HasSubstr("\ntargets:\n  - postgres: throwaway\n\n"));
  EXPECT_EQ(server.ask("select count(*) from orders"), "0");
  EXPECT_EQ(result_of(check("--only replay", 1), "replay").findings.at(0).cause, "doubled-rows");
}

TEST_F(PostgresInit, AMentionAloneGivesNoServer) {
  folder.write("load.sh", "# Takes a dump of postgres.\nsqlite3 app.db 'create table if not exists t as select 1'");
  const Finished done = folder.shell("rerunproof init -- sh load.sh");
  ASSERT_EQ(done.status, 0) << done.err;
  EXPECT_THAT(folder.read("rerunproof.yaml"), HasSubstr("\ntargets:\n  - sqlite: app.db\n\n"));
}

}  // namespace
}  // namespace rerunproof::test
