#include "tests/init/fixture.h"
#include "tests/support/stacks.h"

namespace rerunproof {
namespace {
using testing::HasSubstr;
using testing::Not;

TEST_F(Init, FindsTheTargetBatchesRecordsAndLogsAndChangesNothing) {
  const std::string before = fingerprint();
  const std::string config = init("-- sh load.sh data/orders-2026-03-01.csv");
  EXPECT_EQ(fingerprint(), before);
  EXPECT_THAT(config, HasSubstr("\nrun: [sh, load.sh, \"{input}\"]\n"));
  EXPECT_THAT(config, HasSubstr("\ntargets:\n  - sqlite: app.db\n"));
  EXPECT_THAT(config, HasSubstr("\nscratch: [logs]\n"));
  EXPECT_THAT(config, HasSubstr("- {id: \"2026-03-03\", input: data/orders-2026-03-03.csv}\n\n"));
  EXPECT_THAT(config, HasSubstr("\nrecords:\n  key: [order_id]\n  version: updated_at\n  nullable: [coupon]\n"));
  const test::Finished finished = run("determinism,replay,late-batch,rebatch --cases 2");
  EXPECT_EQ(finished.status, 0) << finished.out;
}

TEST_F(Init, IgnoresAClockColumnButLeavesARandomOneToFail) {
  const std::string config = init("-- sh load.sh data/orders-2026-03-01.csv current_timestamp 'hex(randomblob(8))'");
  EXPECT_THAT(config, HasSubstr("\nvolatile:\n  orders.note: clock"));
  EXPECT_THAT(config, HasSubstr("# orders.token differs between two clean runs"));
  const test::Finished finished = run("determinism");
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.out, HasSubstr("different values for token"));
}

TEST_F(Init, StartsEmptyWhereTheBatchesAreLoadedAlready) {
  scratch_.shell("for day in data/*; do sh load.sh $day; done");
  const std::string before = fingerprint();
  EXPECT_THAT(init("-- sh load.sh data/orders-2026-03-04.csv"), HasSubstr("\nsetup: [rm, -rf, --, app.db]\n"));
  EXPECT_EQ(fingerprint(), before);
  EXPECT_EQ(run("replay").status, 0);
}

TEST_F(Init, FallsBackToOneBatchIfASiblingFails) {
  scratch_.write("data/orders-2026-03-02.csv", "other\n1\n");
  const std::string config = init("-- sh load.sh data/orders-2026-03-01.csv");
  EXPECT_THAT(config, HasSubstr("# More batches were tried, but the clean run of batch 2026-03-02 failed"));
  EXPECT_THAT(config, Not(HasSubstr("orders-2026-03-02.csv")));
  EXPECT_EQ(run("replay").status, 0);
}

TEST_F(Init, TakesAGivenTargetAndAwkwardNames) {
  scratch_.shell("mv data 'my \"data\" #1'");
  const std::string config = init("--target app.db -- sh \"$PWD/load.sh\" 'my \"data\" #1/orders-2026-03-02.csv'");
  EXPECT_THAT(config, HasSubstr("\"{workspace}/load.sh\""));
  EXPECT_THAT(config, HasSubstr(R"(input: "my \"data\" #1/orders-2026-03-04.csv")"));
  EXPECT_EQ(run("replay").status, 0);
}

TEST_F(Init, TakesDataFilesForTargetsAboveTheirPartitions) {
  scratch_.write("copy.sh",
                 "mkdir -p out/day=$1 outbox; cp $2 out/day=$1/part.csv; cp $2 last-$1.csv; echo > outbox/$1");
  const std::string config = init("-- sh copy.sh 2026-03-01 data/orders-2026-03-01.csv");
  EXPECT_THAT(config, HasSubstr("\nrun: [sh, copy.sh, \"{batch}\", \"{input}\"]\n"));
  EXPECT_THAT(config, HasSubstr("\ntargets:\n  - files: \"last-*.csv\"\n  - files: out\n"));
  EXPECT_THAT(config, HasSubstr("\nside_effects: [outbox]\n"));
  EXPECT_EQ(run("replay").status, 0);
}

TEST_F(Init, FindsTheFilesOfAJobThatIsGivenOnlyTheDay) {
  scratch_.shell("for d in 1 2; do mkdir -p in/y=2026/m=03/d=0$d; cp data/*0$d.csv in/y=2026/m=03/d=0$d/all.csv; done");
  scratch_.write("job.sh", "sh load.sh in/$(date -d ${1#*=} +y=%Y/m=%m/d=%d)/all.csv");
  const std::string config = init("-- sh job.sh --date=2026-03-01");
  EXPECT_THAT(config, HasSubstr("\nrun: [sh, job.sh, \"--date={batch}\"]\n"));
  EXPECT_THAT(config, HasSubstr("  - {id: \"2026-03-02\", input: \"in/y=2026/m=03/d=02\"}\n\n"));
  const test::Finished finished = run("rebatch --cases 2 --require rebatch");
  EXPECT_EQ(finished.status, 0) << finished.out << finished.err;
}

TEST_F(Init, TakesASetupAndGuessesTheNextDayIfNoFileIsNamedAfterIt) {
  scratch_.write("job.sh", "sqlite3 app.db \"insert or replace into days values ('$2')\"");
  const std::string config =
      init("--setup \"sqlite3 app.db 'create table days (day primary key)'\" -- sh job.sh --day 2026-02-28");
  EXPECT_THAT(config, HasSubstr("\nsetup: \"sqlite3 app.db 'create table days (day primary key)'\"\n"));
  EXPECT_THAT(config, HasSubstr("\nbatches:\n  - {id: \"2026-02-28\"}\n  - {id: \"2026-03-01\"}\n"));
  EXPECT_EQ(run("replay").status, 0);
}

TEST_F(Init, KnowsTheBookkeepingOfTheToolsThatAProjectNames) {
  scratch_.write("jobs/orders.py", "import dlt\nimport luigi\n");
  scratch_.write("job.sh", R"(sqlite3 app.db "create table if not exists _dlt_loads (id);
    insert into _dlt_loads values (random()); drop table if exists t; create table t as select 1, random() as _dlt_id")");
  const std::string config = init("-- sh job.sh");
  EXPECT_THAT(config, HasSubstr("  RUNTIME__DLTHUB_TELEMETRY: \"false\"\n"));
  EXPECT_THAT(config, HasSubstr("# luigi exits 0 after a failed task"));
  EXPECT_THAT(config, Not(HasSubstr("SPARK")));
  EXPECT_EQ(run("determinism,replay").status, 0);
}

TEST_F(Init, FindsDuckDbFilesAndDeltaTables) {
  NEEDS_STACKS();
  scratch_.write("both.sh", test::with_stacks(R"sh(
duckdb store -c "set autoinstall_known_extensions = false; create or replace table t as select 1 as a"
mkdir -p lake/t/_delta_log
cp commit.txt lake/t/_delta_log/00000000000000000000.json)sh"));
  scratch_.write("commit.txt",
                 R"({"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}}
{"metaData": {"id": "t", "format": {"provider": "parquet"}, "partitionColumns": [], "configuration": {}, )"
                 R"("schemaString": "{\"type\":\"struct\",\"fields\":[{\"name\":\"a\",\"type\":\"long\"}]}"}}
)");
  EXPECT_THAT(init("-- sh both.sh"), HasSubstr("\ntargets:\n  - duckdb: store\n  - delta: lake/t\n"));
}

TEST_F(Init, ReadsADbtProjectsManifest) {
  scratch_.write("dbt_project.yml", "name: shop\n");
  scratch_.write("made.json", R"({"metadata": {"dbt_schema_version": "dbt/manifest/v12.json", "adapter_type": "sqlite"},
    "nodes": {"model.shop.orders": {"resource_type": "model", "schema": "main", "alias": "orders",
              "config": {"materialized": "incremental", "unique_key": "order_id"}}}})");
  scratch_.write("bin/dbt", "#!/bin/sh\nmkdir -p target; cp made.json target/manifest.json; sh load.sh data/*01.csv\n");
  const test::Finished finished = scratch_.shell("chmod +x bin/dbt; PATH=bin:$PATH rerunproof init");
  ASSERT_EQ(finished.status, 0) << finished.err;
  const std::string config = scratch_.read("rerunproof.yaml");
  EXPECT_THAT(config, HasSubstr("\nrun: [dbt, build]\n"));
  EXPECT_THAT(config, HasSubstr("\nscratch: [logs, target]\n"));
  EXPECT_THAT(config, HasSubstr("# dbt builds main.orders (incremental, unique_key order_id)."));

  scratch_.write("target/manifest.json", replace_all(scratch_.read("made.json"), "sqlite", "snowflake"));
  const test::Finished remote = scratch_.shell("rm rerunproof.yaml; rerunproof init");
  EXPECT_EQ(remote.status, 2);
  EXPECT_THAT(remote.err, HasSubstr("runs on snowflake"));
}

TEST_F(Init, GivesADbtProjectItsBatchesItsTestsAndARebuildThatFindsALateRow) {
  scratch_.write("dbt_project.yml", "name: shop\n");
  scratch_.write("landing/day-1.csv", "1,2026-03-01 10:00:00\n");
  scratch_.write("landing/day-2.csv", "2,2026-03-01 09:00:00\n3,2026-03-02 10:00:00\n");
  scratch_.write("made.json", R"json({"metadata": {"dbt_schema_version": "dbt/manifest/v12.json"}, "nodes": {
    "model.shop.t": {"resource_type": "model", "schema": "main", "alias": "t", "compiled_code": "from 'landing/*.csv'",
                     "config": {"materialized": "incremental"}},
    "test.shop.a": {"resource_type": "test", "name": "has_id", "attached_node": "model.shop.t",
                    "test_metadata": {"name": "not_null", "kwargs": {"column_name": "id"}}},
    "test.shop.b": {"resource_type": "test", "name": "misfit", "attached_node": "model.shop.t",
                    "test_metadata": {"name": "not_null", "kwargs": {"column_name": "gone"}}}}})json");
  scratch_.write("bin/dbt", R"sh(#!/bin/sh
mkdir -p target; cp made.json target/manifest.json
cat landing/*.csv | sqlite3 -bail shop.db 'create table if not exists t (id, at); create temp table s (id, at)' \
  '.import --csv --schema temp /dev/stdin s' "delete from t where '$2' = '--full-refresh'" \
  "insert into t select * from s where at > (select ifnull(max(at), '') from t)"
)sh");
  const test::Finished finished = scratch_.shell("chmod +x bin/dbt; PATH=bin:$PATH rerunproof init");
  ASSERT_EQ(finished.status, 0) << finished.err;
  const std::string config = scratch_.read("rerunproof.yaml");
  EXPECT_THAT(config, HasSubstr("\nrebuild: [dbt, build, --full-refresh]\n"));
  EXPECT_THAT(config, HasSubstr("\nexpect:\n  has_id: \"select * from main.t where id is null\"\n\n"));
  EXPECT_THAT(config, HasSubstr("misfit is left out"));
  const test::Finished run = scratch_.shell("PATH=bin:$PATH rerunproof run --only rebuild");
  EXPECT_EQ(run.status, 1) << config << run.out << run.err;
}

TEST_F(Init, LetsDbtCreateItsDuckDbFileBeforeTheFaults) {
  scratch_.write("dbt_project.yml", "name: shop\n");
  scratch_.write("made.json", R"({"metadata": {"dbt_schema_version": "dbt/manifest/v12.json", "adapter_type": "duckdb"},
    "nodes": {}})");
  scratch_.write("bin/dbt", R"sh(#!/bin/sh
mkdir -p target; cp made.json target/manifest.json
if [ "$1" = compile ]; then test ! -e broken; else sh load.sh data/*01.csv; fi
)sh");
  const std::string again = "chmod +x bin/dbt; rm -f rerunproof.yaml; PATH=bin:$PATH rerunproof init ";
  const auto config_after = [&](const std::string& script) {
    const test::Finished finished = scratch_.shell(script);
    EXPECT_EQ(finished.status, 0) << finished.err;
    return scratch_.read("rerunproof.yaml");
  };
  EXPECT_THAT(config_after(again + "-- dbt snapshot --target dev"),
              HasSubstr("\nsetup: [dbt, compile, --target, dev]\n"));
  EXPECT_THAT(config_after(again + "--setup 'touch mine'"), HasSubstr("\nsetup: \"touch mine\"\n"));
  EXPECT_THAT(config_after("touch broken; " + again), Not(HasSubstr("\nsetup:")));
  EXPECT_THAT(config_after("rm broken; sh load.sh data/*01.csv; " + again),
              HasSubstr(R"(setup: "rm -rf -- app.db\ndbt compile")"));
}

TEST_F(Init, NeverOverwritesAConfig) {
  scratch_.write("rerunproof.yaml", "mine");
  const test::Finished finished = scratch_.shell("rerunproof init -- sh load.sh data/orders-2026-03-01.csv");
  EXPECT_EQ(finished.status, 2);
  EXPECT_THAT(finished.err, HasSubstr("never overwrites"));
  EXPECT_EQ(scratch_.read("rerunproof.yaml"), "mine");
}

TEST_F(Init, WritesNothingIfItFindsNoConfigThatRuns) {
  const std::vector<std::tuple<std::string, int, std::string>> cases = {
      {"", 2, "give the pipeline's command after --"},
      {"-- sh -c 'echo no such table >&2; exit 7'", 3, "| no such table"},
      {"-- no-such-program", 3, "no-such-program"},
      {"--setup 'exit 4' -- true", 3, "--setup failed"},
      {"--copy app.db -- true", 2, "--copy takes a database's URI"},
      {"-- touch notes.txt", 3, "not compared: notes.txt"},
      {"--target other.db -- sh load.sh data/orders-2026-03-01.csv", 3, "changes no rows"}};
  for (const auto& [arguments, status, message] : cases) {
    const test::Finished finished = scratch_.shell("rerunproof init " + arguments);
    EXPECT_EQ(finished.status, status) << arguments;
    EXPECT_THAT(finished.err, HasSubstr(message));
    EXPECT_FALSE(std::filesystem::exists(scratch_ / "rerunproof.yaml"));
  }
}

}  // namespace
}  // namespace rerunproof
