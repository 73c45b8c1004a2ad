// PyIceberg writes each table. Where it can read one too, the harness must get the same rows.
#include <fmt/core.h>

#include "engine/targets/inspection.h"
#include "engine/targets/parse_target.h"
#include "tests/targets/fixture.h"

namespace rerunproof::test {
namespace {
namespace fs = std::filesystem;
using testing::Contains;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Iceberg : public TargetTest {
 protected:
  void SetUp() override {
    NEEDS_PYICEBERG();
    config.targets = {{"iceberg", "catalog.db"}};
  }

  void write_tables(const std::string& script) { pyiceberg("from iceberg_tables import *\n" + script); }

  // Points the catalog's one table at each version that the script kept, and gives their number.
  std::size_t expect_as_pyiceberg_read() {
    const Lines steps = split(trim(folder.read("read/steps")), '\n');
    for (const std::string& step : steps) {
      const Lines words = split(step, ' ');
      shell("sqlite3 catalog.db " + shell_quote("UPDATE iceberg_tables SET metadata_location = '" + words[1] + "'"));
      config.targets = {{"files", "read/" + words[0] + ".parquet"}};
      const Relation theirs = read().relations.at(words[0]);
      config.targets = {{"iceberg", "catalog.db"}};
      EXPECT_TRUE(same_rows(read().relations.at("t"), theirs)) << words[0] << "\n" << join(rows("t"), "\n");
    }
    return steps.size();
  }

  void expect_refusal(const std::string& cause) {
    EXPECT_THAT([this] { read(); }, ThrowsMessage<Doubt>(HasSubstr(cause)));
  }
};

TEST_F(Iceberg, ReadsWhatPyIcebergReadsAfterEachChangeInBothVersions) {
  write_tables("write_history(1)\nwrite_history(2)");
  EXPECT_EQ(expect_as_pyiceberg_read(), 16U);
}

TEST_F(Iceberg, AppliesEachDeleteFileToWhatIsOlderAndInItsPartition) {
  write_tables(R"(
t = catalog().create_table("default.t", pa.schema([("id", pa.int64()), ("p", pa.string()), ("tag", pa.string())]))
t.append(rows_for(t, (0, "a", "old")))
with t.update_spec() as spec:
    spec.add_identity("p")
def data(p, ids, tags): return written(t, {("id", 1): ids, ("tag", 3): tags}, partition=[p])
a, b = data("a", [1, 2, 3, 4, 5], ["x", "x", "x", None, "y"]), data("b", [1, 2, 3, 6], ["x", "x", None, "z"])
commit(t, a, b, positions(t, a, 0, partition=["a"]))
commit(t, positions(t, b, 1, partition=["b"]))
keep_as_read(t, "positions")
commit(t, keys(t, {("id", 1): [0, 3]}, ["a"]), data("a", [3], ["again"]))
commit(t, keys(t, {("tag", 3): [None, "y"], ("id", 1): [4, 9]}, ["a"]))
commit(t, keys(t, {("tag", 3): ["z"]}), spec=0)
with t.update_schema() as schema:
    schema.delete_column("tag"))");
  EXPECT_EQ(rows("t"), (Lines{"0 'a'", "1 'b'", "2 'a'", "3 'a'", "3 'b'", "5 'a'"}));
  EXPECT_EQ(expect_as_pyiceberg_read(), 1U);
  EXPECT_EQ(rows("t").size(), 8U);
}

TEST_F(Iceberg, TakesColumnsFromANameMappingAndFromPartitions) {
  write_tables(R"(
from decimal import Decimal
types = {"id": pa.int64(), "b": pa.bool_(), "c": pa.decimal128(9, 2), "d": pa.date32(), "e": pa.time64("us"),
         "f": pa.timestamp("us", "UTC"), "g": pa.float32()}
t = catalog().create_table("default.t", pa.schema(types))
pq.write_table(pa.table({"id": [1]}), "plain.parquet")
t.add_files([os.path.abspath("plain.parquet")])
with t.update_spec() as spec:
    for name in "bcdefg":
        spec.add_identity(name)
with t.update_schema() as schema:
    schema.rename_column("id", "a")
commit(t, written(t, {("id", 1): [2]}, partition=[True, Decimal("-12.50"), 20513, 3600500000, 1500000, 0.1])))");
  EXPECT_EQ(rows("t"), (Lines{"1 NULL NULL NULL NULL NULL NULL",
                              "2 1 -12.5 '2026-03-01' '01:00:00.5' '1970-01-01T00:00:01.5Z' 0.1"}));
  EXPECT_THAT(read().shape, Contains(testing::Field(&ShapePart::description, "partitioning (d)")));
}

TEST_F(Iceberg, ReadsPartitionsWithAnyNameAndWithLikeTypes) {
  write_tables(R"(
from decimal import Decimal
rate = pa.decimal128(9, 2)
t = catalog().create_table("default.t", pa.schema({"année": pa.int64(), "duty": rate, "tax": rate, "年": pa.string()}))
with t.update_spec() as spec:
    for name in t.schema().column_names:
        spec.add_identity(name)
t.append(rows_for(t, (2026, Decimal("1.50"), Decimal("2.25"), "x"))))");
  EXPECT_EQ(rows("t"), Lines{"2026 1.5 2.25 'x'"});
}

TEST_F(Iceberg, RowsOnABranchAreShapeUntilTheyArePublished) {
  write_tables(R"(
import shutil
t = catalog().create_table("default.t", pa.schema({"id": pa.int64()}))
t.append(rows_for(t, (1,)))
shutil.copy("catalog.db", "bare.db")
for name in "audit", "run_3f2a9c1e":
    t.manage_snapshots().create_branch(t.current_snapshot().snapshot_id, name).commit()
t.append(rows_for(t, (2,)), branch="run_3f2a9c1e")
shutil.copy("catalog.db", "branched.db")
for name in "once", "twice":
    t.append(rows_for(t, (2,)), branch="audit")
    shutil.copy("catalog.db", name + ".db"))");
  const auto at = [&](const std::string& name) {
    shell("cp " + name + ".db catalog.db");
    return read();
  };
  const State bare = at("bare");
  EXPECT_EQ(at("branched").shape, bare.shape);
  const State once = at("once");
  EXPECT_THAT(once.shape, Contains(testing::Field(&ShapePart::description, "set of rows on the branch audit")));
  EXPECT_NE(at("twice").shape, once.shape);
  EXPECT_THAT(differing_relations(bare, read()), testing::IsEmpty());
}

TEST_F(Iceberg, ACatalogSaysWhatIsCommittedAndAFolderCannot) {
  write_tables(R"(
import shutil
c = catalog(warehouse="warehouse")
c.create_namespace("sales")
t = c.create_table("sales.orders", pa.schema([("id", pa.int64())]), os.path.abspath("warehouse/orders"))
t.append(rows_for(t, (1,)))
shutil.copy("catalog.db", "earlier.db")
t.append(rows_for(t, (2,))))");
  const Digest later = read().databases;
  shell("mv earlier.db catalog.db; sqlite3 catalog.db 'create table marks as select 7 as n'");
  config.metrics = {{"m", "SELECT a.id + b.id + n FROM sales.orders AS a, orders AS b, marks"}};
  EXPECT_EQ(relations(), (Lines{"m", "marks", "sales.orders"}));
  EXPECT_EQ(rows("m"), Lines{"9"});
  EXPECT_THAT(read().blind_spots, testing::IsEmpty());
  EXPECT_EQ(parse_target(folder / "catalog.db").kind, "iceberg");
  const State before = read();
  shell("sqlite3 catalog.db 'update iceberg_tables set previous_metadata_location = 1'");
  EXPECT_EQ(read().whole, before.whole);
  EXPECT_NE(read().databases, before.databases);
  EXPECT_NE(later, before.databases);

  config.metrics.clear();
  config.targets = {{"sqlite", "catalog.db"}};
  EXPECT_THAT(read().blind_spots, Contains(testing::Field(&BlindSpot::name, "iceberg_tables")));
  config.targets = {{"files", "warehouse"}};
  EXPECT_THAT([this] { read(); }, ThrowsMessage<UsageError>(HasSubstr("`iceberg: warehouse/orders`")));

  // A table's folder is read where it now lies, and a file that a writer died over is passed over.
  shell("mv warehouse/orders moved; printf '{' > moved/metadata/00003-x.metadata.json");
  config.targets = {{"iceberg", "moved"}};
  EXPECT_EQ(rows("moved"), (Lines{"1", "2"}));
  EXPECT_THAT(read().blind_spots, Contains(testing::Field(&BlindSpot::reason, HasSubstr("never committed"))));
  shell("cd moved/metadata; gzip -c 00001-* > v10.gz.metadata.json; cp 00002-* v9.metadata.json; rm 0000?-*.json");
  EXPECT_EQ(rows("moved"), Lines{"1"});
  EXPECT_THAT(read().blind_spots, testing::IsEmpty());
  config.targets = {{"iceberg", "catalog.db"}};
  EXPECT_THAT(why_unreadable(), HasSubstr(".metadata.json: the file is missing"));
}

TEST_F(Iceberg, IsUnreadableWhenCutAndRefusesWhatItDoesNotUnderstand) {
  write_tables(R"(
import shutil
t = catalog().create_table("default.t", pa.schema([("id", pa.int64())]), os.path.abspath("t"))
t.append(rows_for(t, (1,)))
shutil.copytree("t", "whole")
commit(t, written(t, {("id", 1): [2]}, file_format=manifest.FileFormat.ORC)))");
  expect_refusal("uses ORC files");
  shell("rm -r t; mv whole t");
  config.targets = {{"iceberg", "t"}};
  for (const fs::directory_entry& entry : fs::directory_iterator(folder / "t/metadata")) {
    if (entry.path().extension() != ".avro") continue;
    const std::string whole = read_file(entry);
    const std::size_t header = whole.find(whole.substr(whole.size() - 16)) + 16;
    for (const std::size_t size :
         {std::size_t{0}, header / 2, header - 1, header + 1, header + 9, whole.size() - 16, whole.size() - 1}) {
      write_file(entry, whole.substr(0, size));
      EXPECT_THAT(why_unreadable(), HasSubstr("cut short")) << entry << " at " << size;
    }
    write_file(entry, whole);
  }
  const std::vector<Lines> changes = {{R"("format-version":2)", R"("format-version":3)", "version 3 of the format"},
                                      {R"("manifest-list":")", R"("manifest-list":"gs://b)", "files at gs://"},
                                      {R"("properties":{)", R"("properties":{"encryption.key-id":"k")", "encryption"},
                                      {R"({"id":1,)", R"({"id":2,"initial-default":5,)", "a default value"}};
  const std::string metadata = folder.shell("cat t/metadata/00001-*").out;
  for (const Lines& change : changes) {
    folder.write("t/metadata/v2.metadata.json", replace_all(metadata, change[0], change[1]));
    expect_refusal(change[2]);
  }
}

}  // namespace
}  // namespace rerunproof::test
