#include <gmock/gmock.h>

#include "tests/support/scratch.h"

namespace rerunproof::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Inspect : public testing::Test {
 protected:
  void sql(const std::string& database, const std::string& script) {
    folder.write("script.sql", script);
    const Finished done = folder.shell("sqlite3 -bail " + database + " < script.sql");
    ASSERT_EQ(done.status, 0) << done.err;
  }
  Finished run(const std::string& arguments) { return folder.shell("rerunproof " + arguments); }
  void expect_refusal(const std::string& arguments, int status, const std::string& cause) {
    const Finished done = run(arguments);
    EXPECT_EQ(done.status, status) << arguments;
    EXPECT_THAT(done.err, HasSubstr(cause)) << arguments;
  }

  Scratch folder;
};

TEST_F(Inspect, AChecksumIsOfTheRowsAlone) {
  sql("a.db", "CREATE TABLE t(a, b); INSERT INTO t VALUES (1, 'x'), (2, NULL);");
  sql("'b #?%.bin'", "PRAGMA encoding = 'UTF-16'; CREATE TABLE t(b, a); INSERT INTO t VALUES (NULL, 2), ('x', 1);");
  const Finished first = run("checksum a.db");
  EXPECT_THAT(first.out, testing::MatchesRegex("[0-9a-f]{32} +2  t\n"));
  EXPECT_EQ(run("checksum 'b #?%.bin'").out, first.out);
  EXPECT_EQ(run("checksum \"sqlite:$PWD/a.db\"").out, first.out);
  EXPECT_NE(run("checksum a.db --ignore t.b").out, first.out);
}

TEST_F(Inspect, DiffAndRunCountTheSameFewRowsAmongMany) {
  const std::string change =
      "DELETE FROM t WHERE id = 7; UPDATE t SET v = -v WHERE id IN (8, 9); INSERT INTO t VALUES (1, 1)";
  sql("a.db", "CREATE TABLE t AS SELECT value AS id, value AS v FROM generate_series(1, 500001)");
  folder.shell("cp a.db b.db");
  sql("b.db", change);
  EXPECT_THAT(run("diff a.db b.db --key id").out, HasSubstr("1 missing row, 1 extra row, 2 changed rows; 1 duplicate"));
  EXPECT_THAT(run("run --only replay --target a.db -- sqlite3 a.db '" + change + "'").out,
              HasSubstr("2 missing rows, 3 extra rows (1 duplicate)"));
}

TEST_F(Inspect, ThreadsMakeNoDifference) {
  sql("a.db",
      "CREATE TABLE t(id INTEGER PRIMARY KEY); INSERT INTO t SELECT value FROM generate_series(-20000, 30000);"
      "CREATE TABLE wide(id INTEGER PRIMARY KEY); INSERT INTO wide VALUES (-9223372036854775808), (0), "
      "(9223372036854775807); CREATE TABLE w(a PRIMARY KEY) WITHOUT ROWID; INSERT INTO w VALUES (1);"
      "CREATE TABLE none(a); CREATE TABLE odd(_rowid_); INSERT INTO odd VALUES ('a'), (NULL), (99999);");
  const Finished alone = run("checksum a.db --jobs 1");
  EXPECT_THAT(alone.out, HasSubstr(" 50001  t\n"));
  for (const char* jobs : {"2", "7"}) EXPECT_EQ(run(std::string("checksum a.db --jobs ") + jobs).out, alone.out);
}

TEST_F(Inspect, AConfigStandsForItsTargetsNowOrAfterTheCleanRun) {
  sql("a.db", "CREATE TABLE orders(id); INSERT INTO orders VALUES (1)");
  folder.write("store/rows", "id\n1\n");
  folder.write(
      "rerunproof.yaml",
      "run: echo 2 >> store/rows\ntargets: [{command: {paths: [store], relations: {orders: cat store/rows}}}]");
  EXPECT_THAT(run("checksum config:rerunproof.yaml").out,
              testing::AllOf(run("checksum a.db").out, HasSubstr("orders")));
  EXPECT_EQ(run("diff a.db config:rerunproof.yaml").status, 0);
  EXPECT_THAT(run("diff config:rerunproof.yaml run:rerunproof.yaml").out, HasSubstr("0 missing rows, 1 extra row"));
  EXPECT_EQ(folder.read("store/rows"), "id\n1\n");

  folder.write("fails.yaml", "run: echo no such day; false\ntargets: [{sqlite: a.db}]");
  expect_refusal("checksum run:fails.yaml", 3, "| no such day");
  expect_refusal("checksum config:absent.yaml", 2, "absent.yaml: no such file");
}

TEST_F(Inspect, ACommandTargetIsReadWithoutASnapshotOrARestore) {
  folder.write("rerunproof.yaml", R"(
run: "false"
targets: [{command: {relations: {orders: "printf 'id\\n1\\n'"}, snapshot: "false", restore: "false"}}])");
  const Finished done = run("checksum config:rerunproof.yaml");
  EXPECT_THAT(done.out, HasSubstr(" 1  orders\n")) << done.err;
}

TEST_F(Inspect, DiffShowsTheRows) {
  const std::string table = "CREATE TABLE t(id INTEGER PRIMARY KEY, v);";
  sql("a.db", table + "INSERT INTO t VALUES (1, 'same'), (2, 'old'), (3, 'gone'); CREATE TABLE empty(a);");
  sql("b.db", table + "INSERT INTO t VALUES (1, 'same'), (2, 'new' || char(27) || '[2J');");
  const Finished done = run("diff a.db b.db");
  EXPECT_EQ(done.status, 1);
  EXPECT_THAT(done.out, HasSubstr("t: 1 missing row, 0 extra rows, 1 changed row; paired by id"));
  EXPECT_THAT(done.out, HasSubstr("'gone'"));
  EXPECT_THAT(done.out, HasSubstr("'new\\x1b[2J'"));
  EXPECT_THAT(done.out, Not(HasSubstr("same")));
  EXPECT_THAT(run("diff a.db b.db --key v").out, HasSubstr("2 missing rows, 1 extra row, 0 changed"));
  EXPECT_EQ(run("diff a.db b.db --ignore T").status, 0);
  EXPECT_EQ(run("diff a.db a.db").out, "No difference: 3 rows in 2 relations.\n");
}

TEST_F(Inspect, TellsBadUsageFromDamage) {
  sql("a.db", "CREATE TABLE t(a); INSERT INTO t VALUES (zeroblob(50000));");
  folder.write("cut.db", folder.read("a.db").substr(0, 9000));
  folder.write("notes.txt", "hello");
  expect_refusal("diff a.db absent.db", 2, "absent.db: no such file");
  expect_refusal("checksum notes.txt", 2, "name its kind");
  expect_refusal("checksum sqllite:a.db", 2, "unknown kind of target 'sqllite'");
  expect_refusal("checksum a.db --jobs 0", 2, "--jobs");
  expect_refusal("diff a.db cut.db", 3, "cut.db: database disk image is malformed");
  expect_refusal("checksum sqlite:notes.txt", 3, "not a database");
}

TEST_F(Inspect, NeverChangesTheFiles) {
  const std::string rows = "CREATE TABLE t(a); INSERT INTO t VALUES (1);\n";
  ASSERT_EQ(folder.shell("mkdir data").status, 0);
  sql("data/closed.db", "PRAGMA journal_mode = WAL;" + rows);
  sql("w.db", "PRAGMA journal_mode = WAL;" + rows + ".shell cp w.db w.db-wal w.db-shm data\n");
  sql("h.db", rows +
                  "PRAGMA cache_size = 1; BEGIN; INSERT INTO t SELECT zeroblob(4000) FROM generate_series(1, 99);\n" +
                  ".shell cp h.db h.db-journal data\n");
  const std::string listing = "ls -ld --full-time data data/*; cksum data/*";
  const std::string before = folder.shell(listing).out;
  EXPECT_EQ(run("diff data/closed.db data/w.db").status, 0);
  EXPECT_EQ(run("diff data/closed.db data/h.db").status, 0);
  EXPECT_THAT(run("checksum data/h.db").out, HasSubstr(" 1  t"));
  EXPECT_EQ(folder.shell(listing).out, before);
}

}  // namespace
}  // namespace rerunproof::test
