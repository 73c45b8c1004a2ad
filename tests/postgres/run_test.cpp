// `rerunproof run` on server targets, with psql as the pipeline.
#include <fmt/core.h>
#include <unistd.h>

#include "tests/postgres/fixture.h"

namespace rerunproof::test {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string kExamples = SOURCE_DIR "/examples/psql/";

class Postgres : public WithPostgres {
 protected:
  void expect_no_password() {
    EXPECT_EQ(folder.shell(fmt::format("grep -rl {} ../out ../log", UsersServer::kPassword)).out, "");
  }

  // A command target that reads `orders` with psql, and keeps its snapshots as tables.
  void write_command_config(const UsersServer& server, const std::string& run) {
    server.ask("create table orders (id int, note text); insert into orders values (0, 'mine')");
    folder.write("rerunproof.yaml", fmt::format(R"(
env: {{PGHOST: 127.0.0.1, PGPORT: "{}", PGUSER: etl, PGPASSWORD: {}, PGDATABASE: shop, PGSSLMODE: disable,
      PGOPTIONS: -c search_path=sales, PATH: "{}:/usr/bin:/bin"}}
run: {}
targets:
  - command:
      relations: {{orders: psql -X --csv -c 'table orders'}}
      snapshot: psql -Xq -c "create table public.$RERUNPROOF_SNAPSHOT as table orders"
      restore: psql -Xq -c "delete from orders; insert into orders table public.$RERUNPROOF_SNAPSHOT"
      discard: psql -Xq -c "drop table public.$RERUNPROOF_SNAPSHOT"
)",
                                                server.port(), UsersServer::kPassword,
                                                postgres::installed_server()->parent_path().string(), run));
  }

  static void expect_as_found(const UsersServer& server) {
    EXPECT_EQ(server.ask("table orders"), "0|mine");
    EXPECT_EQ(server.ask("select count(*) from pg_tables where tablename like 'rerunproof%'"), "0");
  }
};

TEST_F(Postgres, ADeleteOutsideItsTransactionIsCaughtAndReplayed) {
  const Report report = check(kExamples + "replace-day.broken.yaml --only replay,atomicity", 1);
  EXPECT_EQ(result_of(report, "replay").status, Status::Pass);
  const Finding& finding = result_of(report, "atomicity").findings.at(0);
  EXPECT_EQ(finding.relation, "orders");
  EXPECT_GT(finding.diff.missing, 0);
  EXPECT_THAT(finding.steps.back(), HasSubstr("the reply to DELETE orders"));
  EXPECT_EQ(folder.shell("rerunproof replay ../out/" + finding.case_file).status, 1);
}

TEST_F(Postgres, TheSameInATransactionPasses) {
  const Report report = check(kExamples + "replace-day.fixed.yaml --only atomicity", 0);
  EXPECT_GT(report.coverage.points, 20);
}

TEST_F(Postgres, AMergeNeedsItsVersionGuard) {
  const Report broken = check(kExamples + "merge.broken.yaml --only replay,late-batch", 1);
  EXPECT_EQ(result_of(broken, "replay").findings.at(0).diff.changed, 2);
  EXPECT_EQ(result_of(broken, "late-batch").status, Status::Fail);
  check(kExamples + "merge.fixed.yaml --only replay,late-batch", 0);
}

TEST_F(Postgres, AProcedureIsStruckBetweenItsCommits) {
  const auto write_procedure = [this](const std::string& commit) {
    folder.write("schema.sql", fmt::format(R"(create table ledger (a int primary key); create table orders (a int);
      create procedure load() language plpgsql as $$ begin
        insert into ledger values (1) on conflict do nothing;
        if not found then return; end if;
        {} raise notice 'loading';
        insert into orders values (1);
      end $$)",
                                           commit));
  };
  folder.write("rerunproof.yaml",
               "setup: psql -Xqf schema.sql\nrun: psql -Xqc 'call load()'\ntargets: [{postgres: throwaway}]\n");
  write_procedure("commit;");
  const Report report = check("--only recovery --jobs 1", 1);
  EXPECT_EQ(result_of(report, "recovery").findings.at(0).relation, "orders");
  write_procedure("");
  check("--only recovery --jobs 1", 0);
}

TEST_F(Postgres, AThrowawayServerReadsAndWritesTheScenariosFiles) {
  folder.write("in.csv", "the real file\n");
  folder.write("export/orders.csv", "keep me\n");
  folder.write("schema.sql", R"(create table t (a int); create extension file_fdw;
    create server files foreign data wrapper file_fdw;
    create foreign table outside (a int) server files options (filename :'input'))");
  folder.shell("chmod -R a+rwX ..");
  folder.write("rerunproof.yaml", R"(
setup: echo 7 > in.csv; rm export/orders.csv; psql -Xq -v input={workspace}/in.csv -f schema.sql
run: psql -Xq -v ON_ERROR_STOP=1 -v here={workspace} -f load.sql && grep -q 7 export/orders.csv && grep -q 7 object
targets: [{postgres: throwaway}, {files: export}]
)");
  const auto write_load = [this](const std::string& destination) {
    folder.write("load.sql", fmt::format(R"(set load.here = :'here';
      do $$ declare here text := current_setting('load.here'); object oid; begin
        truncate t;
        execute format('copy t from %L', here || '/in.csv');
        assert pg_read_file(here || '/in.csv') = E'7\n';
        object := lo_import(here || '/in.csv');
        perform lo_export(object, here || '/object'), lo_unlink(object);
        assert (table outside) = 7;
        execute format('copy t to {}%s/export/orders.csv'' csv header', here);
      end $$)",
                                         destination));
  };
  write_load("''");
  EXPECT_THAT(check("--only replay --jobs 1 --no-strict", 0).blind_spots,
              testing::Each(testing::Field(&BlindSpot::name, testing::EndsWith("outside"))));
  write_load("program ''cat >> ");
  EXPECT_THAT(result_of(check("--only replay --jobs 1", 1), "replay").findings.at(0).relation, HasSubstr("export"));
  EXPECT_EQ(folder.read("export/orders.csv"), "keep me\n");
  EXPECT_EQ(folder.shell("ls").out, "export\nin.csv\nload.sql\nrerunproof.yaml\nschema.sql\n");
}

TEST_F(Postgres, TheClockCheckIsNotPassedForAClockThatItCannotMove) {
  const Report report = check(
      "--only clock --target postgres:throwaway -- psql -Xqc 'create table if not exists t as select current_date'", 3);
  EXPECT_NE(result_of(report, "clock").status, Status::Pass);
}

TEST_F(Postgres, AnOrdinaryUserGetsAThrowawayClusterToo) {
  const std::string as_nobody = ::geteuid() == 0 ? "setpriv --reuid 65534 --regid 65534 --clear-groups " : "";
  const Finished done = folder.shell("cp \"$(command -v rerunproof)\" .. && chmod -R a+rwX .. && " + as_nobody +
                                     "../rerunproof run --only replay --target postgres:throwaway -- psql -Xqc "
                                     "'create table if not exists t (a int); insert into t values (1)'");
  EXPECT_EQ(done.status, 1) << done.out << done.err;
  EXPECT_THAT(done.out, HasSubstr("t has 1 extra row"));
}

TEST_F(Postgres, TheClusterGoesEvenIfTheHarnessIsKilled) {
  const Finished done = folder.shell(R"sh(
    chmod 755 ..; mkdir -m 1777 ../tmp; tmp=$(cd ../tmp; pwd)
    TMPDIR=$tmp rerunproof run --target postgres:throwaway -- psql -Xc 'select pg_sleep(200)' > /dev/null &
    until pgrep -f 'rerunproof.*SELECT' -P "$(head -qn1 "$tmp"/*/data/postmaster.pid)"; do
      kill -0 $! || exit 1
      sleep 0.1
    done > backend
    kill -KILL $!
    for _ in $(seq 300); do
      ls -d "$tmp"/rerunproof-postgres-* > /dev/null || exec ps -p "$(cat backend)" -o pid=
      sleep 0.1
    done
    echo the folder is left)sh");
  EXPECT_NE(folder.read("backend"), "");
  EXPECT_EQ(done.out, "");
}

TEST_F(Postgres, AGivenServerIsLeftAsItWasAndItsPasswordIsNeverShown) {
  const UsersServer server;
  server.ask("create table orders (id int); insert into orders values (0)");
  const std::string databases = server.databases();
  const std::string target = "--only replay --target '" + server.dsn() + "' -- ";
  const Report report = check(target + "sh -c 'env; psql -Xc \"insert into orders select generate_series(1, 3)\"'", 1);
  const Finding& finding = result_of(report, "replay").findings.at(0);
  EXPECT_EQ(finding.relation, "sales.orders");
  EXPECT_EQ(finding.diff.extra, 3);
  EXPECT_THAT(finding.output, HasSubstr("PGPASSWORD=***"));
  expect_no_password();
  const std::string replay = fmt::format("PGPASSWORD={} rerunproof replay ../out/", UsersServer::kPassword);
  EXPECT_EQ(folder.shell(replay + finding.case_file).status, 1);

  check(target + "psql -X postgres -c 'drop database shop'", 1);
  EXPECT_EQ(server.databases(), databases);
  EXPECT_EQ(server.ask("table orders"), "0");
}

TEST_F(Postgres, ChecksumAndDiffReadALiveDatabase) {
  const UsersServer server;
  const std::string sql =
      "create table {}orders (id int primary key, total numeric); insert into {}orders values (1, 2.50)";
  server.ask(fmt::format(fmt::runtime(sql), "public.", "public."));
  folder.shell(fmt::format("sqlite3 app.db '{}'", fmt::format(fmt::runtime(sql), "", "")));
  const std::string dsn = "'postgres:" + server.dsn() + "'";
  EXPECT_EQ(folder.shell("rerunproof checksum " + dsn).out, folder.shell("rerunproof checksum app.db").out);
  EXPECT_EQ(folder.shell("rerunproof diff app.db " + dsn).status, 0);
  server.ask("update orders set total = 3.25");
  const Finished different = folder.shell("rerunproof diff app.db " + dsn);
  EXPECT_EQ(different.status, 1);
  EXPECT_THAT(different.out, HasSubstr("3.25"));

  for (const std::string& wrong : {server.dsn("absent"), server.dsn() + "&no=such", "x" + server.dsn()}) {
    const Finished refused = folder.shell("rerunproof checksum 'postgres:" + wrong + "'");
    EXPECT_GE(refused.status, 2);
    EXPECT_THAT(refused.err, Not(HasSubstr(UsersServer::kPassword)));
  }
}

TEST_F(Postgres, ACommandTargetIsKilledAtItsSendsAndPutBack) {
  const UsersServer server;
  const std::string load = "echo $PGPASSWORD; psql -Xq -c 'delete from orders' -c 'insert into orders values (1)'";
  write_command_config(server, load);
  const Report report = check("--only atomicity", 1);
  EXPECT_EQ(result_of(report, "atomicity").findings.at(0).relation, "orders");
  expect_no_password();
  expect_as_found(server);

  server.ask("drop table orders");
  write_command_config(server, load + " --single-transaction");
  check("--only atomicity", 0);
  expect_as_found(server);
}

TEST_F(Postgres, ACommandTargetIsPutBackAfterCtrlC) {
  const UsersServer server;
  write_command_config(server, "psql -Xq -c 'delete from orders'; sleep 200");
  const Finished done = folder.shell(fmt::format(R"(
    rerunproof run --out ../out & harness=$!
    while kill -0 $harness && psql -XAt '{}' -c 'table orders' | grep -q mine; do sleep 0.1; done
    kill -INT $harness; wait $harness)",
                                                 server.dsn()));
  EXPECT_EQ(done.status, 130) << done.err;
  expect_as_found(server);
}

TEST(CommandTarget, IsRefusedWithoutAWayToRestore) {
  const Scratch folder;
  folder.write("rerunproof.yaml",
               "run: touch ../ran\ntargets: [{command: {relations: {orders: cat x}, snapshot: ls}}]\n");
  const Finished done = folder.shell("rerunproof run");
  EXPECT_EQ(done.status, 2);
  EXPECT_THAT(done.err, HasSubstr("no 'restore' command"));
}

}  // namespace
}  // namespace rerunproof::test
