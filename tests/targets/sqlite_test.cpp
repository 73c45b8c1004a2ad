#include "stores/sqlite/integrity.h"
#include "stores/store.h"
#include "tests/targets/fixture.h"

namespace rerunproof::test {
namespace {
namespace fs = std::filesystem;
using testing::HasSubstr;

class Sqlite : public TargetTest {
 protected:
  Sqlite() { config.targets = {{"sqlite", "app.db"}}; }

  sqlite::Database connect(const std::string& name = "app.db") {
    sqlite::Database database(folder / name, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    database.execute("PRAGMA synchronous = OFF");
    return database;
  }
  void sql(const std::string& script, const std::string& name = "app.db") { connect(name).execute(script); }

  // Leaves app.db as a kill at the end of the script would.
  void crash_after(const std::string& script) {
    const sqlite::Database live = connect("live.db");
    live.execute(script);
    for (const std::string suffix : {"", "-journal", "-wal"}) {
      if (fs::exists(folder / ("live.db" + suffix))) folder.write("app.db" + suffix, folder.read("live.db" + suffix));
    }
  }
};

TEST_F(Sqlite, AMissingOrEmptyFileHasNoRelations) {
  EXPECT_EQ(relations(), Lines{});
  EXPECT_FALSE(fs::exists(folder / "app.db"));
  folder.write("app.db", "");
  EXPECT_EQ(relations(), Lines{});
}

TEST_F(Sqlite, ReadsATableOfAnyWidth) {
  Lines cells;
  for (int column = 0; column < 1500; ++column) cells.push_back(std::to_string(10000 + column));
  sql("CREATE TABLE t AS SELECT " + join(cells, ", "));
  EXPECT_EQ(rows("t"), Lines{join(cells, " ")});
}

TEST_F(Sqlite, AScanEndsWithWhateverItsVisitorThrows) {
  sql("CREATE TABLE t AS SELECT 1");
  const auto refuse = [](const Lines&, const Row&) { throw UsageError("enough"); };
  EXPECT_THROW(targets().scan(folder.path(), "t", options, refuse), UsageError);
}

TEST_F(Sqlite, RollsBackAHotJournal) {
  crash_after(
      "CREATE TABLE t(a); INSERT INTO t VALUES (1); PRAGMA cache_size = 1; BEGIN; UPDATE t SET a = 2;"
      "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 200) INSERT INTO t SELECT zeroblob(3000) FROM n");
  ASSERT_GT(fs::file_size(folder / "app.db"), 100'000U);
  EXPECT_EQ(rows("t"), Lines{"1"});
}

TEST_F(Sqlite, ReadsCommitsThatAreOnlyInTheWal) {
  crash_after("PRAGMA journal_mode = WAL; CREATE TABLE t(a); INSERT INTO t VALUES (1)");
  EXPECT_EQ(rows("t"), Lines{"1"});
}

TEST_F(Sqlite, DamageIsNeverTakenForEmpty) {
  sql("CREATE TABLE t(a); INSERT INTO t VALUES (zeroblob(20000))");
  fs::resize_file(folder / "app.db", 8192);
  EXPECT_THAT(why_unreadable(), HasSubstr("app.db: "));
  folder.write("app.db", std::string(5000, 'x'));
  EXPECT_THAT(why_unreadable(), HasSubstr("not a database"));
}

TEST_F(Sqlite, NoticesAnIndexThatDisagrees) {
  sql("CREATE TABLE t(a); CREATE INDEX i ON t(a); INSERT INTO t VALUES (1)");
  const std::string old_index = folder.read("app.db").substr(8192);
  sql("INSERT INTO t VALUES (2)");
  EXPECT_NO_THROW(sqlite::check_index_sizes(connect()));
  folder.write("app.db", folder.read("app.db").substr(0, 8192) + old_index);
  EXPECT_THAT(why_unreadable(), HasSubstr("index i"));
  EXPECT_THROW(sqlite::check_index_sizes(connect()), Unreadable);
}

TEST_F(Sqlite, ReadsAWithoutRowidTableWhoseKeyIsNotFirst) {
  sql("CREATE TABLE t (a NOT NULL, b NOT NULL, c, d NOT NULL, PRIMARY KEY (a, d)) WITHOUT ROWID;"
      "INSERT INTO t VALUES (1, 2, NULL, 4)");
  EXPECT_EQ(relations(), Lines{"t"});
}

TEST_F(Sqlite, ReadsEveryKindOfTable) {
  sql(R"(CREATE TABLE "a ""b"".c"("select", "x y"); INSERT INTO "a ""b"".c" VALUES (x'00', 1.5);
         CREATE TABLE w(k, j, v, twice AS (v * 2), PRIMARY KEY (j, k)) WITHOUT ROWID; INSERT INTO w VALUES (1, 2, 3);
         CREATE TABLE s(id INTEGER PRIMARY KEY AUTOINCREMENT); CREATE VIEW v AS SELECT random();
         CREATE TABLE u(a, b); CREATE UNIQUE INDEX e ON u(a + 1); CREATE UNIQUE INDEX k ON u(b);
         CREATE VIRTUAL TABLE f USING fts5(body); INSERT INTO f VALUES ('hello'); ANALYZE)");
  EXPECT_EQ(relations(), (Lines{"a \"b\".c", "f", "s", "u", "w"}));
  EXPECT_EQ(rows("a \"b\".c"), Lines{"x'00' 1.5"});
  EXPECT_EQ(rows("w"), Lines{"2 1 6 3"});
  EXPECT_EQ(rows("f"), Lines{"'hello'"});
  EXPECT_EQ(targets().key_of(folder.path(), "w"), (Lines{"j", "k"}));
  EXPECT_EQ(targets().key_of(folder.path(), "u"), Lines{"b"});
}

TEST_F(Sqlite, ReadsWhatNeedsThePipelinesOwnExtensions) {
  sql(R"(CREATE TABLE t(a COLLATE nocase, b AS (abs(a))); CREATE INDEX i ON t(a); INSERT INTO t VALUES (1);
         CREATE VIRTUAL TABLE r USING rtree(id, low, high); PRAGMA writable_schema = ON;
         UPDATE sqlite_master SET sql = replace(replace(replace(sql, 'nocase', 'own'), 'abs', 'own'), 'rtree', 'own'))");
  EXPECT_EQ(relations(), (Lines{"r_node", "r_parent", "r_rowid", "t"}));
  EXPECT_EQ(rows("t"), Lines{"1"});
}

TEST_F(Sqlite, WholeCoversWhatIsNotCompared) {
  options.masked = {"T.Stamp", "LOG"};
  sql("CREATE TABLE t(id INTEGER PRIMARY KEY AUTOINCREMENT, stamp); CREATE TABLE log(a); INSERT INTO t VALUES (1, 1)");
  const State first = read();
  EXPECT_EQ(rows("t"), Lines{"1"});
  std::set<Digest> wholes = {first.whole};
  for (const char* change : {"UPDATE t SET stamp = 2", "INSERT INTO log VALUES (1)", "PRAGMA user_version = 3",
                             "UPDATE sqlite_sequence SET seq = 9", "CREATE INDEX i ON t(stamp)"}) {
    sql(change);
    EXPECT_EQ(differing_relations(first, read()), Lines{}) << change;
    EXPECT_TRUE(wholes.insert(read().whole).second) << change;
  }
  sql("VACUUM");
  EXPECT_TRUE(wholes.contains(read().whole));
}

TEST_F(Sqlite, LeavesAFileOutsideTheCopyAlone) {
  crash_after("PRAGMA journal_mode = WAL; CREATE TABLE t(a); INSERT INTO t VALUES (1)");
  const Scratch copy;
  fs::create_symlink(folder / "app.db", copy / "app.db");
  const std::string before = folder.read("app.db");
  EXPECT_EQ(targets().read(copy.path(), {}).relations.at("t").rows, 1U);
  EXPECT_EQ(folder.read("app.db"), before);
  fs::remove(folder / "app.db");
  EXPECT_THAT(targets().read(copy.path(), {}).unreadable, testing::Optional(HasSubstr("symbolic link")));
}

TEST_F(Sqlite, ShowsTheFirstRowsOfAMetric) {
  config.metrics = {{"m", "WITH n(i) AS (SELECT 70 UNION ALL SELECT i - 1 FROM n LIMIT 62) SELECT i, i FROM n;"}};
  config.watermark = "SELECT 'orders' AS z, 5 AS a";
  const State state = read();
  const Relation& metric = state.relations.at("m");
  EXPECT_EQ(metric.rows, 62U);
  ASSERT_EQ(metric.shown.size(), 50U);
  EXPECT_EQ(line_of(metric.shown.front()), "9 9");
  EXPECT_EQ(line_of(metric.shown.back()), "58 58");
  EXPECT_EQ(lines_of(state.watermark), Lines{"'orders' 5"});
}

TEST_F(Sqlite, QueriesAMissingOrHalfMadeTableAsAnEmptyOne) {
  config.metrics = {{"m", "SELECT n, (SELECT sum(b) FROM main.t) AS s FROM v"}};
  EXPECT_EQ(relations(), Lines{});
  sql("CREATE TABLE t(a, b); CREATE VIEW v AS SELECT count(*) AS n FROM t");
  learn_schema();
  for (const char* change : {"DROP TABLE t", "DROP VIEW v", "CREATE TABLE t(a)"}) {
    sql(change);
    EXPECT_EQ(lines_of(read().relations.at("m").shown), Lines{"0 NULL"}) << change;
  }
  sql("INSERT INTO t VALUES (1)");
  EXPECT_THAT(why_unreadable(), HasSubstr("metric m: no such column: b"));
  fs::remove(folder / "app.db");
  EXPECT_EQ(rows("m"), Lines{"0 NULL"});
  config.watermark = "SELECT a FROM misspelt";
  EXPECT_THAT(why_unreadable(), HasSubstr("watermark: no such table: misspelt"));
}

TEST_F(Sqlite, QueriesOnlyReadAndAreBoundedInTime) {
  sql("CREATE TABLE t(a); INSERT INTO t VALUES (1)");
  const std::string other = (folder / "other.db").string();
  for (const std::string& query :
       Lines{"DELETE FROM t RETURNING a", "SELECT 1; DELETE FROM t", "PRAGMA user_version = 1",
             "ATTACH '" + other + "' AS o", "VACUUM INTO '" + other + "'", "-- nothing"}) {
    config.metrics = {{"m", query}};
    EXPECT_THAT(why_unreadable(), HasSubstr("only reads")) << query;
  }
  EXPECT_EQ(rows("t"), Lines{"1"});
  EXPECT_FALSE(fs::exists(other));
  config.timeout = std::chrono::milliseconds(20);
  config.metrics = {{"m", "WITH n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"}};
  EXPECT_THAT(why_unreadable(), HasSubstr("ran for more than 20ms"));
}

TEST_F(Sqlite, SeveralTargetsShareQueriesAndMasks) {
  config.targets.push_back({"sqlite", "b.db"});
  config.metrics = {{"m", "SELECT count(*) FROM u"}};
  options.masked = {"t.b", "B.DB/u.a"};
  sql("CREATE TABLE t(a, b); INSERT INTO t VALUES (1, 2)");
  sql("CREATE TABLE u(a, b); INSERT INTO u VALUES (3, 4)", "b.db");
  EXPECT_EQ(relations(), (Lines{"app.db/t", "b.db/u", "m"}));
  EXPECT_EQ(rows("app.db/t"), Lines{"1"});
  EXPECT_EQ(rows("b.db/u"), Lines{"4"});
  EXPECT_EQ(rows("m"), Lines{"1"});
  EXPECT_EQ(targets().store_of("b.db-shm"), "b.db");
  EXPECT_EQ(targets().role_of("b.db-wal"), FileRole::Journal);
  EXPECT_EQ(targets().role_of("b.db.bak"), FileRole::None);
}

TEST_F(Sqlite, AMetricDoesNotHideATableOfItsName) {
  config.metrics = {{"t", "SELECT count(*) FROM t"}};
  sql("CREATE TABLE t(a); INSERT INTO t VALUES (7)");
  EXPECT_EQ(rows("t"), Lines{"1"});
  EXPECT_EQ(rows("app.db/t"), Lines{"7"});
}

}  // namespace
}  // namespace rerunproof::test
