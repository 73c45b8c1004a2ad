#include "model/random_names.h"
#include "stores/files/loose_files.h"
#include "stores/files/names.h"
#include "tests/targets/databases.h"

namespace rerunproof::test {
namespace {
using testing::Contains;
using testing::IsSupersetOf;

// Less what every table or folder with rows has.
Lines shape_of(const State& state) {
  Lines lines;
  for (const ShapePart& part : state.shape) {
    const std::string word = split(part.description, ' ')[0];
    if (word != "type" && word != "division" && word != "layout")
      lines.push_back(part.relation + ": " + part.description);
  }
  return lines;
}

Lines spots_of(const State& state, BlindSpot::Kind kind) {
  Lines names;
  for (const BlindSpot& spot : state.blind_spots) {
    if (spot.kind == kind) names.push_back(spot.name);
  }
  return names;
}

const std::string kRows = "CREATE TABLE t(id INT, n INT); INSERT INTO t VALUES (1, 2);";

class Shape : public DatabaseTest {};

TEST_P(Shape, HasKeysConstraintsIndexesAndViews) {
  const State state = after(R"(
    CREATE TABLE p(id INT NOT NULL PRIMARY KEY); INSERT INTO p VALUES (1);
    CREATE TABLE t(a INT REFERENCES p(id), b INT NOT NULL CHECK (b > 0), c INT, UNIQUE (a, b));
    CREATE INDEX i ON t(c, (b + 1)); CREATE VIEW v AS SELECT a FROM t; INSERT INTO t VALUES (1, 2, 3))");
  EXPECT_EQ(shape_of(state), (Lines{"p: NOT NULL constraint (id)", "p: primary key (id)", "t: NOT NULL constraint (b)",
                                    "t: check constraint (b)", "t: foreign key (a) to p", "t: index (c, an expression)",
                                    "t: unique key (a, b)", "v: view v"}));
  EXPECT_TRUE(state.blind_spots.empty());
  options.masked = {"T"};
  options.varying = {"v"};
  EXPECT_EQ(shape_of(read()), (Lines{"p: NOT NULL constraint (id)", "p: primary key (id)"}));
}

TEST_P(Shape, NamesSpellingAndEmptyTablesDoNotCount) {
  const State one = after(kRows + "CREATE UNIQUE INDEX i_81 ON t(id); CREATE VIEW v AS SELECT n FROM t");
  const State other = after(
      "CREATE TABLE t(id INT CONSTRAINT k UNIQUE, n INT); INSERT INTO t VALUES (1, 2);"
      "CREATE TABLE staging_5(id INT PRIMARY KEY); create view \"v\" as /* new */ select  n\nfrom t");
  EXPECT_EQ(one.shape, other.shape);
  EXPECT_EQ(shape_of(one).size(), 2U);
}

TEST_P(Shape, EachDefinitionCounts) {
  std::set<std::set<ShapePart>> seen;
  for (const char* object :
       {"CREATE INDEX i ON t(id)", "CREATE UNIQUE INDEX i ON t(id)", "CREATE INDEX i ON t((n + 1))",
        "CREATE INDEX i ON t((n + 2))", "CREATE VIEW v AS SELECT 'a' AS x", "CREATE VIEW v AS SELECT 'A' AS x"}) {
    const State state = after(kRows + object);
    EXPECT_TRUE(seen.insert(state.shape).second) << object;
  }
}

TEST_P(Shape, TypesAndDefaultsCountUnlessTheColumnIsIgnored) {
  const auto with = [&](const std::string& column) {
    return after("CREATE TABLE t(id INT, n " + column + "); INSERT INTO t VALUES (1, NULL)").shape;
  };
  std::set<std::set<ShapePart>> seen;
  for (const char* column : {"INT", "TEXT", "INT DEFAULT 0", "INT DEFAULT 1", "TEXT DEFAULT 'a'", "TEXT DEFAULT 'A'"})
    EXPECT_TRUE(seen.insert(with(column)).second) << column;
  EXPECT_EQ(with("integer default  0"), with("INT DEFAULT 0"));
  EXPECT_EQ(with("INT DEFAULT NULL"), with("INT"));
  options.masked = {"t.n"};
  EXPECT_EQ(with("TEXT DEFAULT 'a'"), with("INT"));
}

TEST_P(Shape, ATargetWithNoRowIsABlindSpot) {
  const std::string label = GetParam() == "postgres" ? "postgres" : "app.db";
  EXPECT_EQ(spots_of(read(), BlindSpot::Kind::EmptyTarget), Lines{label});
  EXPECT_EQ(spots_of(after("CREATE TABLE t(id INT)"), BlindSpot::Kind::EmptyTarget), Lines{label});
  options.masked = {"t"};
  EXPECT_TRUE(after(kRows).blind_spots.empty());
}

INSTANTIATE_TEST_SUITE_P(Of, Shape, testing::Values("sqlite", "duckdb", "postgres"), kind_of_database);

class TypedShape : public DatabaseTest {};

TEST_P(TypedShape, TheNamesOfSequencesAndEnumsDoNotCount) {
  const auto with = [&](const std::string& suffix, const std::string& labels) {
    const std::string script = R"(
      CREATE SEQUENCE s_#; CREATE TYPE e_# AS ENUM (LABELS);
      CREATE TABLE t(id INT DEFAULT nextval('s_#'), n INT, mood e_# DEFAULT 'a'::e_#, moods e_#[]);
      INSERT INTO t(n) VALUES (2))";
    return after(replace_all(replace_all(script, "#", suffix), "LABELS", labels));
  };
  const State one = with("new", "'a', 'b'");
  EXPECT_THAT(shape_of(one), IsSupersetOf({"t: default for column id", "t: default for column mood"}));
  EXPECT_EQ(with("81", "'a', 'b'").shape, one.shape);
  EXPECT_NE(with("new", "'a'").shape, one.shape);
}

INSTANTIATE_TEST_SUITE_P(Of, TypedShape, testing::Values("duckdb", "postgres"), kind_of_database);

class PostgresShape : public DatabaseTest {};

TEST_P(PostgresShape, WhatABulkLoadTurnsOffIsSeen) {
  const State clean = after(kRows + R"(
    ALTER TABLE t ADD CONSTRAINT c CHECK (n > 0);
    CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN new; END';
    CREATE TRIGGER g BEFORE INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION f(); CREATE INDEX i ON t(n))");
  EXPECT_EQ(shape_of(clean), (Lines{"t: check constraint (n)", "t: index (n)", "t: trigger on insert or update"}));
  sql("ALTER TRIGGER g ON t RENAME TO h; ALTER TABLE t RENAME CONSTRAINT c TO d");
  EXPECT_EQ(read().shape, clean.shape);
  sql(R"(ALTER TABLE t DROP CONSTRAINT d, ADD CHECK (n > 0) NOT VALID, DISABLE TRIGGER h, SET UNLOGGED;
         UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'i'::regclass)");
  EXPECT_EQ(shape_of(read()), (Lines{"t: UNLOGGED setting", "t: check constraint (n) that is not validated",
                                     "t: disabled trigger on insert or update"}));
}

TEST_P(PostgresShape, ASwapLosesGrantsAndPolicies) {
  const State bare = after(kRows + "CREATE ROLE reader");
  sql("GRANT SELECT ON t TO reader; REVOKE SELECT ON t FROM reader");
  EXPECT_EQ(read().shape, bare.shape);
  sql(R"(GRANT SELECT ON t TO reader; GRANT UPDATE (n) ON t TO PUBLIC;
         ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (n > 0))");
  EXPECT_EQ(shape_of(read()), (Lines{"t: grant of SELECT to reader", "t: grant of UPDATE (n) to PUBLIC",
                                     "t: row-level security policy", "t: row-level security setting"}));
  sql("CREATE TABLE u AS TABLE t; DROP TABLE t; ALTER TABLE u RENAME TO t");
  EXPECT_EQ(read().shape, bare.shape);
}

TEST_P(PostgresShape, PartitionsBelongToTheirParentAndForeignTablesAreUnread) {
  const State state = after(R"(
    CREATE TABLE t(id INT PRIMARY KEY, n INT) PARTITION BY LIST (id); CREATE TABLE t_1 PARTITION OF t FOR VALUES IN (1);
    CREATE INDEX ON t_1(n); INSERT INTO t VALUES (1, 2);
    CREATE FOREIGN DATA WRAPPER w; CREATE SERVER s FOREIGN DATA WRAPPER w; CREATE FOREIGN TABLE far(a INT) SERVER s)");
  EXPECT_EQ(shape_of(state),
            (Lines{"t: NOT NULL constraint (id)", "t: index (n) on a partition", "t: primary key (id)"}));
  EXPECT_EQ(spots_of(state, BlindSpot::Kind::UnreadTable), Lines{"far"});
}

TEST_P(PostgresShape, AnUpdateThatMovesARowChangesTheOrderAlone) {
  const State before = after(kRows + "INSERT INTO t VALUES (2, 3)");
  EXPECT_EQ(read().databases, before.databases);
  sql("UPDATE t SET n = n WHERE id = 1");
  EXPECT_EQ(read().whole, before.whole);
  EXPECT_NE(read().databases, before.databases);
}

INSTANTIATE_TEST_SUITE_P(Of, PostgresShape, testing::Values("postgres"), kind_of_database);

class SqliteShape : public DatabaseTest {};

TEST_P(SqliteShape, ATriggerCountsByWhatItDoes) {
  const State one = after(kRows + "CREATE TRIGGER a AFTER INSERT ON t BEGIN SELECT 1; END");
  EXPECT_EQ(shape_of(one), Lines{"t: trigger on insert"});
  EXPECT_EQ(after(kRows + "create trigger if not exists main.[b c] after insert on T begin select 1; end").shape,
            one.shape);
  EXPECT_NE(after(kRows + "CREATE TRIGGER a AFTER INSERT ON t BEGIN SELECT 2; END").shape, one.shape);
}

TEST_P(SqliteShape, AFullTextIndexMustBeInStep) {
  for (const std::string module : {"fts5", "fts4"}) {
    const std::string stale = "s: full-text index that is out of step with its rows";
    EXPECT_EQ(shape_of(after(kRows + "CREATE VIRTUAL TABLE s USING " + module + "(n, content=t)")), Lines{stale});
    sql("INSERT INTO s(s) VALUES ('rebuild')");
    EXPECT_EQ(shape_of(read()), Lines{}) << module;
    sql("DELETE FROM t");
    EXPECT_EQ(shape_of(read()), Lines{stale}) << module;
  }
}

TEST_P(SqliteShape, AFullTextIndexWithNoContentIsComparedByItsTerms) {
  const std::string made = "CREATE VIRTUAL TABLE s USING fts5(n, content=''); INSERT INTO s(rowid, n) VALUES ";
  EXPECT_EQ(after(made + "(1, 'red')").shape, after(made + "(2, 'RED')").shape);
  EXPECT_NE(after(made + "(1, 'red')").shape, after(made + "(1, 'green')").shape);
}

TEST_P(SqliteShape, AVirtualTableWithNoModuleIsABlindSpot) {
  const State state = after(kRows + R"(CREATE VIRTUAL TABLE r USING rtree(id, low, high); PRAGMA writable_schema = ON;
                                       UPDATE sqlite_master SET sql = replace(sql, 'rtree', 'own'))");
  EXPECT_EQ(spots_of(state, BlindSpot::Kind::UnreadTable), Lines{"r"});
}

INSTANTIATE_TEST_SUITE_P(Of, SqliteShape, testing::Values("sqlite"), kind_of_database);

class FilesShape : public TargetTest {
 protected:
  FilesShape() {
    config.targets = {{"files", "out"}};
    folder.write("out/day=a/part-0.csv", "id\n1\n");
  }
};

TEST_F(FilesShape, HasMarkersAndVisibleFilesButNoLitter) {
  for (const char* name : {"_SUCCESS", ".part-0.csv.crc", "._SUCCESS.crc", "_committed_5512309", "_started_5512309",
                           ".part", "_LOCK", "_temporary/0/_SUCCESS", "_temporary/0/part-1"})
    folder.write(std::string("out/day=a/") + name, "x");
  EXPECT_EQ(shape_of(read()), Lines{"out: marker file out/day=a/_SUCCESS"});
  EXPECT_TRUE(read().blind_spots.empty());
  folder.write("out/day=a/part-0.csv-luigi-tmp-0412345678", "id\n1\n");
  const State one = read();
  EXPECT_THAT(shape_of(one), Contains("out: file out/day=a/part-0.csv-luigi-tmp-*"));
  EXPECT_EQ(spots_of(one, BlindSpot::Kind::UnreadFile), Lines{"out/day=a/part-0.csv-luigi-tmp-*"});
  folder.write("out/day=a/part-0.csv-luigi-tmp-9912345678", "");
  EXPECT_NE(read().shape, one.shape);
  config.targets = {{"files", "out/*/*.csv"}};
  EXPECT_EQ(shape_of(read()), Lines{"out: marker file out/day=a/_SUCCESS"});
}

TEST_F(FilesShape, LeavesOutFilesWithAnotherRole) {
  shell("sqlite3 out/app.db 'CREATE TABLE t AS SELECT 1 AS a'");
  for (const char* name : {"out/logs/run.log", "out/sent.txt", "out/notes.md"}) folder.write(name, "x");
  EXPECT_EQ(shape_of(read()).size(), 8U);
  config.targets.push_back({"sqlite", "out/app.db"});
  config.scratch = {"out/logs"};
  config.side_effects = {"out/sent.txt"};
  config.blind_spots = {{"out/*.md", "for people"}};
  EXPECT_EQ(shape_of(read()), Lines{});
  EXPECT_EQ(spots_of(read(), BlindSpot::Kind::UnreadFile), Lines{"out/notes.md"});
}

TEST_F(FilesShape, AFileThatIsNotDataCountsByItsBytes) {
  folder.write("out/report.pdf", std::string(100'000, '\0') + "350");
  const State one = read();
  EXPECT_EQ(read().shape, one.shape);
  folder.write("out/report.pdf", std::string(100'000, '\0') + "700");
  EXPECT_NE(read().shape, one.shape);
}

TEST_F(FilesShape, AnArchiveCountsByItsMembers) {
  const auto packed = [&](const std::string& sheet, const std::string& year) {
    python("sheet, year = '" + sheet + "', " + year + R"(
import gzip, io, tarfile, zipfile
with zipfile.ZipFile("out/book.xlsx", "w") as book:
    for name, text in {"xl/sheet1.xml": sheet, "docProps/core.xml": str(year)}.items():
        book.writestr(zipfile.ZipInfo(name, (year, 1, 1, 0, 0, 0)), text, year % 2 * zipfile.ZIP_DEFLATED)
with tarfile.open("out/all.tar.gz", "w:gz") as tar:
    member = tarfile.TarInfo("a.csv")
    member.size, member.mtime = len(sheet), year
    tar.addfile(member, io.BytesIO(sheet.encode()))
with open("out/dump.sql.gz", "wb") as dump:
    dump.write(gzip.compress(sheet.encode(), mtime=year)))");
    return read();
  };
  const State one = packed("350", "2025");
  EXPECT_THAT(shape_of(one), Contains("out: version of out/book.xlsx, in its member xl/sheet1.xml"));
  EXPECT_EQ(packed("350", "2026").shape, one.shape);
  const State doubled = packed("700", "2025");
  EXPECT_EQ(one.blind_spots.size(), 3U);
  for (const BlindSpot& spot : one.blind_spots) {
    const auto has_changed = [&](const ShapePart& part) { return part.file == spot.name && !one.shape.contains(part); };
    EXPECT_TRUE(std::ranges::any_of(doubled.shape, has_changed)) << spot.name;
  }
  folder.write("out/book.xlsx", folder.read("out/book.xlsx").substr(0, 50));
  EXPECT_THAT(shape_of(read()), Contains("out: version of out/book.xlsx"));
}

TEST_F(FilesShape, ARowMayMoveOnlyAmongNamesThatDifferByNumbersDatesAndIds) {
  const auto in = [&](const std::string& first, const std::string& second) {
    std::filesystem::remove_all(folder / "out");
    folder.write("out/" + first, "id,at\n1," + first + "\n");
    folder.write("out/" + second, "id,at\n2," + second + "\n");
    return read();
  };
  options.masked = {"out.at"};
  const State one = in("part.csv", "part-1.csv");
  for (const char* name : {"part-00007-3f2a9c1e-abcd-4c1d-9e0f-5a6b7c8d9e0f-c000.snappy.csv", "2026/03/part12.tsv",
                           "part.1772352000.123456.fedcbaabcd.csv", "part_01-Mar-2026_20260301T0800Z.csv"})
    EXPECT_EQ(in(name, "part-1.csv").shape, one.shape) << name;
  for (const char* name : {"rejected.csv", "part-late-1.csv", "quarantine/part.csv", "часть.csv"}) {
    const State moved = in(name, "part-1.csv");
    EXPECT_NE(moved.shape, one.shape) << name;
    EXPECT_EQ(moved.relations.at("out").digest, one.relations.at("out").digest);
  }
  EXPECT_NE(in("eu.csv", "us.csv").shape, in("us.csv", "eu.csv").shape);
  // A random word leaves one part steady, and never adds a part.
  const State random = in("part-k2_xqvab.csv", "part-qhzmwnrt.csv");
  EXPECT_EQ(*random.shape.begin(), *one.shape.begin());
  EXPECT_EQ(random.shape.size(), one.shape.size());
}

TEST_F(FilesShape, ALoneLineCountsUnlessItIsAnEmptyPart) {
  folder.write("out/day=a/part-1.csv", "id\n");
  folder.write("out/day=a/part-2.csv", "");
  EXPECT_EQ(shape_of(read()), Lines{});
  config.targets = {{"files", "total.csv"}};
  folder.write("total.csv", "revenue,350\n");
  const State once = read();
  EXPECT_EQ(shape_of(once), Lines{"total: CSV header with no rows under it"});
  folder.write("total.csv", "revenue,700\n");
  EXPECT_NE(read().shape, once.shape);
}

TEST_F(FilesShape, ATargetMayLieAboveTheFolder) {
  folder.write("out/_SUCCESS", "");
  folder.write("job/own.csv", "a\n1\n");
  config.targets = {{"files", "."}, {"files", "../out"}};
  EXPECT_EQ(targets().paths(), (Lines{".", "../out"}));
  const State state = targets().read(folder / "job", options);
  EXPECT_EQ(state.relations.at("../out/out").rows, 1U);
  EXPECT_EQ(shape_of(state), Lines{"../out/out: marker file ../out/_SUCCESS"});
}

TEST_F(FilesShape, OfADeltaTableComesFromItsLog) {
  NEEDS_STACKS();
  config.targets = {{"delta", "t"}};
  python(R"(
from deltalake import DeltaTable, write_deltalake
from arro3.core import Array, DataType, Table
write_deltalake("t", Table.from_pydict({name: Array([1], DataType.int64()) for name in "np"}), partition_by=["p"])
DeltaTable("t").alter.add_constraint({"positive": "n > 0"}))");
  folder.write("t/_SUCCESS", "");
  folder.write("t/part-9.parquet#1", "never committed");
  EXPECT_THAT(shape_of(read()),
              IsSupersetOf({"t: check constraint", "t: partitioning (p)", "t: marker file t/_SUCCESS"}));
  EXPECT_TRUE(read().blind_spots.empty());
}

TEST(FileNames, TellMarkersFromLitter) {
  for (const char* name : {"_SUCCESS", "_PUBLISHED", ".done", "_2026-03-01.done", "_SUCCESS_20260301",
                           "_common_metadata", "_manifest.json", ".batch12.ok"})
    EXPECT_TRUE(is_marker(name)) << name;
  for (const char* name : {"_SUCCESS.tmp", "._SUCCESS.crc", "_committed_12", "_SUCCESS.4711", "_1766694000.done",
                           "_LOCK", ".tmpk2_xqvab.done", ".a.csv", "_", "_IN_PROGRESS"})
    EXPECT_FALSE(is_marker(name)) << name;
}

TEST(FileNames, ARandomSuffixIsNoExtension) {
  for (const char* name : {"a.csv.qhzmwn", "a.csv.k2_xqvab", "a.csv-qhzmwnrt", "a.qhz", ".lock", "part"})
    EXPECT_EQ(any_name_like(name), "*") << name;
  for (const std::string ending : {".csv", ".parquet", ".db-journal", ".jsonl", ".inprogress"})
    EXPECT_EQ(any_name_like("tmpk2_xqvab" + ending), "*" + ending);
}

TEST(FileNames, LoseWhatIsNewOnEachRun) {
  const std::map<std::string, std::string> cases = {
      {"out/tmpk2_xqvab.csv.tmp", "out/tmp*.csv.tmp"},
      {"run=2026-03-01T08:28:00/part-00001-3f2a9c1e-77b0-4c1d-9e0f-5a6b7c8d9e0f.avro", "run=*/part-00001-*.avro"},
      {"day=2026-03-01/20260301/batch12.csv.48211", "day=2026-03-01/20260301/batch12.csv.*"}};
  for (const auto& [path, steady] : cases) EXPECT_EQ(steady_name(path), steady);
}

}  // namespace
}  // namespace rerunproof::test
