// A throwaway PostgreSQL at the pipeline's own address.
#include <fmt/core.h>

#include "servers/kind.h"
#include "tests/routes/fixture.h"
#include "tests/support/stacks.h"

namespace rerunproof::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class StandIn : public OwnNetwork {
 protected:
  void SetUp() override {
    OwnNetwork::SetUp();
    NEEDS_TOOL(find_server_kind("postgres")->find(), "PostgreSQL's server is not installed");
  }

  const Finding& finding() const {
    return std::ranges::find(report.checks, Status::Fail, &CheckResult::status)->findings.at(0);
  }
};

constexpr const char* kAppend = "'create table if not exists t (a int); insert into t values (1)'";

TEST_F(StandIn, AnyAddressAndLoginLeadsToIt) {
  NEEDS_NODE();
  const std::vector<std::string> clients = {
      fmt::format("psql -X postgresql://loader:guess@db:5432/shop?sslmode=verify-full -c {}", kAppend),
      fmt::format("psql -X -h warehouse.corp.test -p 6543 -U Loader -d shop -c {}", kAppend),
      fmt::format("env -u PGPORT psql -X -h /tmp -c {}", kAppend),
      fmt::format(
          "python3 -c \"import psycopg2; c = psycopg2.connect(host='localhost', port=5433, user='a', dbname='b'); "
          "c.cursor().execute({}); c.commit()\"",
          kAppend),
      fmt::format("node -e \"c = new (require('pg').Client)('postgres://a:b@db:5432/c?sslmode=require'); "
                  "c.connect().then(() => c.query({})).then(() => c.end())\"",
                  kAppend)};
  for (const std::string& client : clients) {
    folder.write("job.sh", client);
    EXPECT_EQ(run("--only replay --jobs 1 --target other.db -- sh job.sh"), 1) << client << said;
    EXPECT_EQ(finding().relation, "postgres/t") << "with no config, it joins the targets";
  }
  EXPECT_EQ(shell(finding().replay), 1) << said;
}

TEST_F(StandIn, TwoServersAreToldApartByTheirAddresses) {
  folder.write("job.sh", R"(set -e
    psql -XAtq -h app -p 5432 -c 'select 1 from orders' | psql -X -h 127.0.0.1 -p 5433 -c 'create table if not exists orders (b int)' -c '\copy orders from pstdin')");
  const std::string config = R"(run: sh job.sh
setup: psql -X -h app -p 5432 -c 'create table orders as select 1 as a'
sources: {app: {postgres: {address: "app:5432"}}}
)";
  folder.write("rerunproof.yaml", config + "targets: [{postgres: {address: 'db:5432'}}]");
  EXPECT_EQ(run("--only replay"), 3);
  EXPECT_THAT(report.next_step, HasSubstr("`- postgres: {address: '127.0.0.1:5433'}`"));
  folder.write("rerunproof.yaml", config + "targets: [{postgres: {address: '127.0.0.1:5433'}}]");
  EXPECT_EQ(run("--only replay"), 1) << said;
}

TEST_F(StandIn, InitOffersTheSchemaFilesOfAComposeFile) {
  folder.write("compose.yml", "services: {db: {volumes: ['./first:/docker-entrypoint-initdb.d:ro']}}");
  folder.write("first/1 schema.sql", "create schema sales;");
  folder.write("first/2.sql", "create table sales.orders (id int);");
  folder.write("old.sql", "create table a (); create table b ();");
  const std::string command = " -- psql -X postgresql://etl@db:5432/postgres -c 'insert into sales.orders values (1)'";
  EXPECT_EQ(shell("rerunproof init" + command), 3);
  const std::size_t start = said.find("--setup ");
  ASSERT_NE(start, std::string::npos) << said;
  ASSERT_EQ(shell("rerunproof init " + said.substr(start, said.find(", or --copy") - start) + command), 0) << said;
  EXPECT_EQ(run("--only replay"), 1) << said;
}

TEST_F(StandIn, ASetupMayDropAndCreateItsDatabase) {
  ASSERT_EQ(shell(fmt::format("rerunproof init --setup \"psql -X -h db postgres -c 'drop database if exists shop' -c "
                              "'create database shop'\" -- psql -X -h db shop -c {}",
                              kAppend)),
            0)
      << said;
  EXPECT_EQ(run("--only replay"), 1);
  EXPECT_EQ(finding().relation, "t");
}

TEST_F(StandIn, OneRecordedRunShowsEveryCommit) {
  std::string statements;
  for (int row = 0; row < 12; ++row)
    statements += fmt::format("insert into t values ({}) on conflict do nothing;\n", row);
  folder.write("rerunproof.yaml",
               "setup: psql -Xc 'create table t (a int primary key)'\nrun: psql -Xqf load.sql\n"
               "targets: [{postgres: throwaway}]");
  folder.write("load.sql", "begin;\n" + statements + "commit;");
  EXPECT_EQ(run("--only atomicity"), 0) << said;
  EXPECT_GT(report.coverage.points, 20);
  EXPECT_LE(report.coverage.pipeline_runs, 6);
  folder.write("load.sql", statements);
  EXPECT_EQ(run("--only atomicity"), 1) << said;
  EXPECT_EQ(finding().scenarios, 22) << "two points after each of the first eleven rows";
  EXPECT_LE(report.coverage.pipeline_runs, 12);
}

TEST_F(StandIn, ASequenceThatIsLeftBehindItsIdsIsAFinding) {
  const std::string insert = "insert into t values (7) on conflict do nothing; ";
  const std::string set = "select setval('t_id_seq', 7); ";
  folder.write("rerunproof.yaml",
               "setup: psql -Xc 'create table t (id serial primary key)'\nrun: psql -Xqf load.sql\n"
               "targets: [{postgres: throwaway}]");
  const std::string unless_done = "select exists (table t) as done \\gset\n\\if :done\n\\q\n\\endif\n";
  folder.write("load.sql", unless_done + insert + set);
  EXPECT_EQ(run("--only recovery"), 1) << said;
  EXPECT_THAT(finding().summary, HasSubstr("t lacks sequence ahead of every id"));
  folder.write("load.sql", unless_done + set + insert);
  EXPECT_EQ(run("--only recovery"), 0) << said;
}

TEST_F(StandIn, ALogicalSlotIsPartOfTheWorld) {
  folder.write("slot.sql",
               "create table t (a int); select pg_create_logical_replication_slot('s', 'test_decoding'); insert into t "
               "values (1)");
  folder.write("rerunproof.yaml", R"(run: sh -e job.sh
setup: psql -X {source.app} -f slot.sql
sources: {app: {postgres: throwaway}}
targets: [{sqlite: app.db}])");
  const auto changes = [](const std::string& verb) {
    return fmt::format(
        "$(psql -XAt $RERUNPROOF_SOURCE_APP -c \"select count(*) from pg_logical_slot_{}_changes('s', null, null) "
        "where data ~ 'INSERT'\")",
        verb);
  };
  const std::string load = " = 0 || " + std::string(kLoad);
  folder.write("job.sh", "test " + changes("get") + load);
  EXPECT_EQ(run("--only recovery"), 1) << said;
  folder.write("job.sh", "test " + changes("peek") + load + ": " + changes("get"));
  EXPECT_EQ(run("--only recovery"), 0) << said;
}

TEST_F(StandIn, AnIcebergCatalogInItIsABlindSpot) {
  EXPECT_EQ(run("--only replay --strict --target postgres:throwaway -- psql -Xc 'create table if not exists "
                "iceberg_tables as select 1'"),
            3);
  EXPECT_THAT(said, HasSubstr("It only points to Iceberg tables"));
}

TEST_F(StandIn, BytesThatNoProtocolExpectsCloseTheConnectionWithAReason) {
  EXPECT_EQ(run("--only replay --target postgres:throwaway -- curl -s --noproxy '*' db:5432"), 3);
  EXPECT_THAT(notes(), AllOf(HasSubstr("A connection to db:5432 (PostgreSQL) was closed"), HasSubstr("protocol")));
}

}  // namespace
}  // namespace rerunproof::test
