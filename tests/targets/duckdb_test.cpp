#include "engine/targets/inspection.h"
#include "tests/targets/fixture.h"

namespace rerunproof::test {
namespace {
using testing::HasSubstr;

class DuckDb : public TargetTest {
 protected:
  void SetUp() override {
    NEEDS_STACKS();
    config.targets = {{"duckdb", "sales.duckdb"}};
  }
  void sql(const std::string& script) { duckdb("sales.duckdb", script); }
};

TEST_F(DuckDb, ConvertsItsTypes) {
  sql(R"(CREATE TABLE t AS SELECT 0.1::FLOAT a, -0.5::DECIMAL(3, 3) b, 170141183460469231731687303715884105727 c,
         '2026-03-01 09:00:00+01'::TIMESTAMPTZ d, '2026-03-01 00:00:00.000000001'::TIMESTAMP_NS e, 'infinity'::TIMESTAMP f,
         '\x00\xff'::BLOB g, {'z': [1.0, NULL], 'y': 'x'} h, '{"b": 1, "a": 2}'::JSON i, 'x'::ENUM('x') j, '-inf'::FLOAT k,
         INTERVAL 1 DAY l, 'longer than twelve bytes' m;)");
  EXPECT_EQ(rows("t"), Lines{R"(0.1 -0.5 170141183460469231731687303715884105727 '2026-03-01T08:00:00Z' )"
                             R"('2026-03-01T00:00:00.000000001Z' 'infinity' x'00ff' '{"y":"x","z":[1,null]}' )"
                             R"('{"a":2,"b":1}' 'x' -inf '1 day' 'longer than twelve bytes')"});
}

TEST_F(DuckDb, ListsTheTablesOfEverySchema) {
  sql(R"(CREATE SCHEMA sales; CREATE TABLE sales.sales."a""b"(u INT UNIQUE, j INT, k INT, PRIMARY KEY (k, j));
         CREATE TABLE t AS FROM range(5000); CREATE VIEW v AS SELECT random(); CREATE SEQUENCE s;)");
  EXPECT_EQ(relations(), (Lines{"sales.a\"b", "t"}));
  EXPECT_EQ(targets().key_of(folder.path(), "sales.a\"b"), (Lines{"k", "j"}));
  const State first = read();
  EXPECT_EQ(first.relations.at("t").rows, 5000U);
  sql("SELECT nextval('s');");
  EXPECT_NE(read().whole, first.whole);
}

TEST_F(DuckDb, ReplaysItsLog) {
  sql("PRAGMA disable_checkpoint_on_shutdown; CREATE TABLE t AS SELECT 1 AS a;");
  const std::string log = folder.read("sales.duckdb.wal");
  EXPECT_EQ(TargetInspection({"duckdb", folder / "sales.duckdb"}, {}).fingerprints(1, false).at("t").rows, 1U);
  EXPECT_EQ(folder.read("sales.duckdb.wal"), log);
  EXPECT_EQ(rows("t"), Lines{"1"});
}

TEST_F(DuckDb, AnEmptyFileIsUnreadableAsItIsToDuckDb) {
  folder.write("sales.duckdb", "");
  EXPECT_THAT(why_unreadable(), HasSubstr("not a valid DuckDB database"));
}

TEST_F(DuckDb, MissingViewsAndSchemasStandEmpty) {
  sql("CREATE SCHEMA s; CREATE TABLE s.t AS SELECT 1 AS a, 2 AS b; CREATE VIEW z AS SELECT count(b) AS n FROM s.t;"
      "CREATE VIEW a AS FROM z;");
  config.metrics = {{"m", "FROM a"}};
  learn_schema();
  EXPECT_EQ(rows("m"), Lines{"1"});
  for (const char* change :
       {"CREATE OR REPLACE TABLE s.t(a INT);", "DROP VIEW a; DROP VIEW z; DROP SCHEMA s CASCADE;"}) {
    sql(change);
    EXPECT_EQ(rows("m"), Lines{"0"}) << change;
  }
}

TEST_F(DuckDb, QueriesReachNoOtherFileAndAreBoundedInTime) {
  sql("CREATE TABLE t AS SELECT 1 AS a;");
  folder.write("other.csv", "a\n1\n");
  config.metrics = {{"m", "FROM read_csv('" + (folder / "other.csv").string() + "')"}};
  EXPECT_THAT(why_unreadable(), HasSubstr("Permission Error"));
  config.metrics = {
      {"m", "SELECT CASE WHEN range < 900000 THEN 1 ELSE error('late') END FROM range(900001) WHERE range % 100 = 0"}};
  EXPECT_THAT(why_unreadable(), HasSubstr("late"));
  config.timeout = std::chrono::milliseconds(100);
  config.metrics = {{"m", "SELECT max(hash(range)) FROM range(1000000000000)"}};
  EXPECT_THAT(why_unreadable(), HasSubstr("ran for more than 100ms"));
  EXPECT_EQ(rows("t"), Lines{"1"});
}

}  // namespace
}  // namespace rerunproof::test
