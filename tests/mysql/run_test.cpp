// `rerunproof init` and `run` on pipelines that use MySQL.
#include <gmock/gmock.h>

#include "reports/json.h"
#include "tests/support/own_network.h"
#include "tests/support/scratch.h"
#include "tests/support/stacks.h"
#include "tests/targets/mysql_server.h"

namespace rerunproof::test {
namespace {

using testing::HasSubstr;

const std::string kPrices = SOURCE_DIR "/examples/mysql/prices.";

class Mysql : public testing::Test {
 protected:
  void SetUp() override {
    NEEDS_TOOL(MysqlServer::is_installed(), "MariaDB's server is not installed");
    NEEDS_TOOL(enter_own_network(), "needs a network namespace");
  }

  Report check(const std::string& arguments, int status) {
    const Finished done = folder.shell("rerunproof run --jobs 1 --out ../out " + arguments + " > ../log 2>&1");
    EXPECT_EQ(done.status, status) << folder.read("../log");
    return parse_report(folder.read("../out/report.json"), "report.json");
  }

  Finding finding_of(const std::string& id, const std::string& arguments = "") {
    const Report report = check(arguments + " --only " + id, 1);
    return report.checks.at(std::ranges::find(report.checks, id, &CheckResult::id) - report.checks.begin())
        .findings.at(0);
  }

  // The client goes to its usual socket.
  void write_job(const std::string& setup, const std::string& run) {
    folder.write("setup.sql", setup);
    folder.write("load.sql", run);
    folder.write("rerunproof.yaml",
                 "setup: mariadb --no-defaults shop < setup.sql\nrun: mariadb --no-defaults shop < load.sql\n"
                 "targets: [{mysql: throwaway}]\n");
  }

  Scratch folder;
};

TEST_F(Mysql, ATruncateInsideATransactionIsCaughtAndADeletePasses) {
  const Finding finding = finding_of("atomicity", kPrices + "broken.yaml");
  EXPECT_EQ(finding.relation, "prices");
  EXPECT_THAT(finding.steps.back(), HasSubstr("the reply to TRUNCATE prices"));
  check(kPrices + "fixed.yaml --only replay,atomicity,recovery", 0);
}

TEST_F(Mysql, TheSweepAgreesWithRealKills) {
  for (const auto& [engine, status] : {std::pair{"innodb", 0}, {"myisam", 1}}) {
    write_job(fmt::format("create table t (a int) engine {} select 0 as a", engine),
              "begin; delete from t; insert into t values (1), (2); commit");
    const Coverage quick = check("--only atomicity", status).coverage;
    const Coverage real = check("--only atomicity --exhaustive", status).coverage;
    EXPECT_EQ(quick.points, real.points);
    EXPECT_EQ(quick.distinct_states, real.distinct_states);
    EXPECT_LT(quick.pipeline_runs, real.pipeline_runs);
  }
}

TEST_F(Mysql, DrawnIdsAreMatchedByValueAndSuppliedOnesAreNot) {
  const std::string schema = R"(create table parent (id int auto_increment primary key, name char(9) unique);
    create table child (parent int, note text, foreign key (parent) references parent (id) on delete cascade))";
  write_job(schema, R"(begin; delete from parent; insert into parent (name) values ('a');
    insert into child values (last_insert_id(), 'of a'); commit)");
  check("--only atomicity,recovery --depth light", 0);
  EXPECT_THAT(finding_of("replay").summary, HasSubstr("other surrogate ids"));
  write_job(schema, "replace into parent select count(*) + 1, 'a' from parent");
  EXPECT_THAT(finding_of("replay").summary, testing::Not(HasSubstr("surrogate")));
}

TEST_F(Mysql, ARequestThatIsSentAgainAfterItsReplyWasLostIsCaught) {
  write_job("create table t (a int)", "insert ignore into t values (1)");
  const std::string once = "mariadb --no-defaults shop < load.sql";
  folder.write("rerunproof.yaml", replace_all(folder.read("rerunproof.yaml"), once, once + " || " + once));
  EXPECT_EQ(finding_of("connection").cause, "repeated-request");
  folder.write("setup.sql", "create table t (a int primary key)");
  check("--only connection", 0);
}

TEST_F(Mysql, InitStandsInForTheDevelopmentServerAndOffersTheSchema) {
  NEEDS_NODE();
  MysqlServer users;
  users.run("create table orders (id int)");
  folder.write("schema.sql", "create table orders (id int);\n");
  folder.write("load.js", fmt::format(R"(
    const db = require('mysql2').createConnection({{host: '127.0.0.1', port: {}, user: 'etl', password: '{}'}});
    db.query('use shop');
    db.execute('insert into orders values (?)', [1], error => {{ if (error) throw error; db.end(); }});)",
                                      users.port(), MysqlServer::kPassword));
  const std::string node = find_program("node").value();
  const std::string setup = "--setup 'mariadb --no-defaults -h 127.0.0.1 shop < schema.sql'";
  EXPECT_THAT(folder.shell("rerunproof init -- " + node + " load.js").err, HasSubstr(setup));
  const Finished done = folder.shell("rerunproof init " + setup + " -- " + node + " load.js");
  ASSERT_EQ(done.status, 0) << done.err;
  EXPECT_EQ(finding_of("replay").cause, "doubled-rows");
  EXPECT_THAT(users.run("select * from orders"), testing::IsEmpty());
}

TEST_F(Mysql, ACopyHasTheUsersSchemaAndRowsAndLeavesThemAlone) {
  MysqlServer users;
  users.run(
      "create table orders (id int); insert into orders values (1), (2); create view shown as select * from orders");
  folder.write("load.sh", fmt::format("mariadb --no-defaults -h 127.0.0.1 -P {} --ssl shop -e "
                                      "'insert into orders select count(*) from shown having count(*) <> 1'",
                                      users.port()));
  for (const bool rows : {true, false}) {
    folder.write("rerunproof.yaml", fmt::format("run: sh load.sh\ntargets: [{{mysql: {{copy: '{}', rows: {}}}}}]\n"
                                                "metrics: {{total: select sum(id) from orders}}",
                                                users.dsn(), rows));
    check("--only replay", rows ? 1 : 0);
    EXPECT_EQ(folder.shell(fmt::format("grep -rl {} ../out ../log", MysqlServer::kPassword)).out, "");
  }
  EXPECT_EQ(users.run("select count(*) from orders").at(0).at(0), "2");
  folder.shell("sqlite3 same.db 'create table orders (id int); insert into orders values (2), (1)'");
  const Finished same = folder.shell(fmt::format("rerunproof diff same.db '{}'", users.dsn()));
  EXPECT_EQ(same.status, 0) << same.out << same.err;
  const Finished refused = folder.shell(
      fmt::format("rerunproof run --target '{}' -- true", replace_all(users.dsn(), MysqlServer::kPassword, "wrong")));
  EXPECT_THAT(refused.err, HasSubstr("cannot copy the database shop: Access denied"));
}

TEST_F(Mysql, ASourceThatIsMarkedTooEarlyLosesRows) {
  folder.write("rerunproof.yaml", R"(run: sh load.sh
setup: mariadb --no-defaults app -e 'create table queue select 1 as id, 0 as done'
sources: {app: {mysql: throwaway}}
targets: [{files: out}])");
  const std::string read =
      "id=$(mariadb --no-defaults -N app -e 'select id from queue where not done')\n[ -n \"$id\" ] || exit 0\n";
  const std::string mark = "mariadb --no-defaults app -e 'update queue set done = 1'\n";
  const std::string write = "mkdir -p out; printf 'id\\n%s\\n' $id > out/.new; mv out/.new out/rows.csv\n";
  folder.write("load.sh", read + mark + write);
  EXPECT_EQ(finding_of("recovery").diff.missing, 1);
  folder.write("load.sh", read + write + mark);
  check("--only recovery", 0);
}

}  // namespace
}  // namespace rerunproof::test
