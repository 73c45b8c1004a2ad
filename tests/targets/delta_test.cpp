#include <fmt/core.h>

#include "tests/targets/fixture.h"

namespace rerunproof::test {
namespace {
namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kWriter = R"(
from deltalake import DeltaTable, write_deltalake, CommitProperties, Transaction
from arro3.core import Array, DataType, Table
def write(ids, part, mode="append", extra={}, **options):
    columns = {"id": Array(ids, DataType.int64()), "p": Array([part] * len(ids), DataType.string()), **extra}
    write_deltalake("t", Table.from_pydict(columns), mode=mode, partition_by=["p"], **options)
)";

class Delta : public TargetTest {
 protected:
  void SetUp() override {
    NEEDS_STACKS();
    config.targets = {{"delta", "t"}};
  }

  static std::string entry(int version, const std::string& suffix = "json") {
    return fmt::format("t/_delta_log/{:020}.{}", version, suffix);
  }

  // For features that deltalake does not write. The one column is `id`, stored as `c1` under column mapping.
  void first_commit(const std::string& features, const std::string& mapping = "none") {
    const std::string schema =
        R"({\"fields\":[{\"name\":\"id\",\"type\":\"long\",\"metadata\":{\"delta.columnMapping.physicalName\":\"c1\"}}]})";
    folder.write(entry(0), fmt::format(R"({{"protocol":{{"minReaderVersion":3,"readerFeatures":[{}]}}}}
{{"metaData":{{"schemaString":"{}","partitionColumns":[],"configuration":{{"delta.columnMapping.mode":"{}"}}}}}}
{{"add":{{"path":"a.parquet","partitionValues":{{}}}}}})",
                                       features, schema, mapping));
    duckdb(":memory:", "COPY (SELECT 1 AS id, 2 AS c1) TO 't/a.parquet';");
  }

  static std::string with_vector(const std::string& action, const std::string& vector) {
    return fmt::format(R"({{"{}":{{"path":"a.parquet","deletionVector":{{{}}}}}}})", action, vector);
  }

  void expect_refusal(const std::string& cause) {
    EXPECT_THAT([this] { read(); }, ThrowsMessage<Doubt>(HasSubstr(cause)));
  }
};

TEST_F(Delta, ReadsTheLatestVersionAndNotTheFolder) {
  python(kWriter + std::string(R"(
write([1, 2], "12")
write([3], "a b/c%")
write([4], "12", "overwrite", predicate="p = '12'")
write([5], None, extra={"v": Array([0.5], DataType.float64())}, schema_mode="merge"))"));
  EXPECT_EQ(rows("t"), (Lines{"3 'a b/c%' NULL", "4 '12' NULL", "5 NULL 0.5"}));
  fs::rename(folder / entry(3), folder / entry(3, "json#1"));
  EXPECT_EQ(rows("t"), (Lines{"3 'a b/c%'", "4 '12'"}));
  fs::remove(folder / entry(1));
  EXPECT_EQ(why_unreadable(), "t: _delta_log lacks version 1");
}

TEST_F(Delta, StartsFromACompleteCheckpoint) {
  python(kWriter + std::string(R"(
write([1], "a", commit_properties=CommitProperties(app_transactions=[Transaction("job", 7)]))
write([2], "b")
write([3], "a", "overwrite", predicate="p = 'a'")
DeltaTable("t").create_checkpoint()
write([4], "b", "overwrite", predicate="p = 'b'"))"));
  const std::string checkpoint = entry(2, "checkpoint.parquet");
  fs::rename(folder / checkpoint, folder / "aside");
  folder.write(entry(3, "checkpoint.0000000001.0000000002.parquet"), "the other part never came");
  const State by_commits = read();
  fs::rename(folder / "aside", folder / checkpoint);
  for (int version : {0, 1, 2}) fs::remove(folder / entry(version));
  EXPECT_EQ(rows("t"), (Lines{"3 'a'", "4 'b'"}));
  EXPECT_EQ(read().whole, by_commits.whole);
  shell("rm t/p=a/*");
  EXPECT_THAT(why_unreadable(), HasSubstr("the file is missing"));
}

TEST_F(Delta, TypesPartitionValuesByTheSchema) {
  python(R"(
from deltalake import write_deltalake
from arro3.core import Array, DataType, Table
def typed(text, kind): return Array([text], DataType.string()).cast(kind)
columns = {"a": typed("7", DataType.int32()), "b": typed("true", DataType.bool()), "c": typed("2026-03-01", DataType.date32()),
           "d": typed("2026-03-01T08:00:00.5", DataType.timestamp("us")), "v": typed("1", DataType.int64())}
write_deltalake("t", Table.from_pydict(columns), partition_by=list("abcd")))");
  EXPECT_EQ(rows("t"), Lines{"7 1 '2026-03-01' '2026-03-01T08:00:00.5Z' 1"});
}

TEST_F(Delta, GivesEachStructTheFieldsOfTheSchema) {
  shell("mkdir t");
  duckdb(":memory:",
         "COPY (SELECT {'a': 1.5, 'gone': 2} AS s, [{'a': 1}, NULL] AS l, MAP {'k': [{'a': 2}]} AS m, "
         "{'in': {'a': 3}} AS n) TO 't/a.parquet';");
  const std::string grown = R"({"type":"struct","fields":[{"name":"a","type":"double"},{"name":"b","type":"long"}]})";
  const std::string schema =
      fmt::format(R"({{"fields":[{{"name":"s","type":{0}}},{{"name":"l","type":{1}}},)"
                  R"({{"name":"m","type":{{"type":"map","keyType":"string","valueType":{1}}}}},)"
                  R"({{"name":"n","type":{{"type":"struct","fields":[{{"name":"in","type":{0}}}]}}}}]}})",
                  grown, R"({"type":"array","elementType":)" + grown + "}");
  folder.write(entry(0), R"({"protocol":{"minReaderVersion":1}} {"add":{"path":"a.parquet"}})"
                         R"({"metaData":{"partitionColumns":[],"schemaString":")" +
                             replace_all(schema, "\"", "\\\"") + "\"}}");
  EXPECT_EQ(rows("t"), Lines{R"('[{"a":1,"b":null},null]' '{"k":[{"a":2,"b":null}]}' '{"in":{"a":3,"b":null}}' )"
                             R"('{"a":1.5,"b":null}')"});
}

TEST_F(Delta, GivesAMappedStructItsLogicalNames) {
  shell("mkdir t");
  duckdb(":memory:", "COPY (SELECT {'c2': 1, 'c3': [{'c4': 2}]} AS c1) TO 't/a.parquet';");
  const auto field = [](const std::string& name, const std::string& stored, const std::string& type) {
    return fmt::format(R"({{"name":"{}","type":{},"metadata":{{"delta.columnMapping.physicalName":"{}"}}}})", name,
                       type, stored);
  };
  const auto struct_of = [](const Lines& fields) {
    return R"({"type":"struct","fields":[)" + join(fields, ",") + "]}";
  };
  const std::string number = R"("long")";
  const std::string list = R"({"type":"array","elementType":)" + struct_of({field("n", "c4", number)}) + "}";
  const std::string schema = struct_of(
      {field("s", "c1", struct_of({field("z", "c2", number), field("c2", "c3", list), field("added", "c5", number)}))});
  folder.write(entry(0), R"({"protocol":{"minReaderVersion":2}} {"add":{"path":"a.parquet"}})"
                         R"({"metaData":{"configuration":{"delta.columnMapping.mode":"name"},"partitionColumns":[],)"
                         R"("schemaString":")" +
                             replace_all(schema, "\"", "\\\"") + "\"}}");
  EXPECT_EQ(rows("t"), Lines{R"('{"added":null,"c2":[{"n":2}],"z":1}')"});
}

TEST_F(Delta, FollowsColumnMappingAndSidecars) {
  first_commit(R"("columnMapping","v2Checkpoint")", "name");
  EXPECT_EQ(rows("t"), Lines{"2"});
  const std::string commit = folder.read(entry(0));
  folder.write(entry(5, "checkpoint.80a083e8-7026.json"),
               commit.substr(0, commit.find("{\"add")) + R"({"sidecar":{"path":"s.parquet"}})");
  shell("mkdir t/_delta_log/_sidecars");
  duckdb(":memory:",
         "COPY (SELECT 8 AS c1) TO 't/b.parquet';"
         "COPY (SELECT {'path': 'b.parquet'} AS add) TO 't/_delta_log/_sidecars/s.parquet';");
  EXPECT_EQ(rows("t"), Lines{"8"});
}

TEST_F(Delta, LeavesOutTheRowsOfADeletionVector) {
  first_commit(R"("deletionVectors")");
  duckdb(":memory:", "COPY (SELECT range AS id FROM range(70000)) TO 't/a.parquet' (ROW_GROUP_SIZE 4096);");
  // The first holds 3 and 65537, as two arrays. The second holds 2 to 65535 as a run, and 65536 to 69998 as another.
  python(R"(
import os, struct, zlib
def vector(bitmap): return struct.pack("<IQI", 1681511377, 1, 0) + bitmap
arrays = vector(struct.pack("<II4H2I2H", 12346, 2, 0, 0, 1, 0, 24, 26, 3, 1))
runs = vector(struct.pack("<HHB4H6H", 12347, 1, 3, 0, 65533, 1, 4462, 1, 2, 65533, 1, 0, 4462))
os.mkdir("t/ab")
with open("t/ab/deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin", "wb") as file:
    file.write(b"\1" + b"".join(struct.pack(">I", len(v)) + v + struct.pack(">I", zlib.crc32(v)) for v in (arrays, runs)))
digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
with open("inline", "w") as file:
    file.writelines(digits[n // 85**p % 85] for (n,) in struct.iter_unpack(">I", arrays) for p in (4, 3, 2, 1, 0)))");
  const std::string in_log = R"("storageType":"i","sizeInBytes":44,"pathOrInlineDv":")" + folder.read("inline") + '"';
  const std::string in_file =
      R"("storageType":"u","pathOrInlineDv":"ab^-aqEH.-t@S}K{vb[*k^","offset":53,"sizeInBytes":41)";
  config.metrics = {{"left", "SELECT count(*) AS n, sum(id) AS total FROM t"}};
  folder.write(entry(1), with_vector("add", in_log) + R"({"remove":{"path":"a.parquet"}})");
  EXPECT_EQ(rows("left"), Lines{"69998 2449899460"});
  folder.write(entry(2), with_vector("add", in_file) + with_vector("remove", in_log));
  folder.write(entry(3), with_vector("remove", in_log));
  EXPECT_EQ(rows("t"), (Lines{"0", "1", "69999"}));

  shell("printf x | dd of=$(echo t/ab/*.bin) bs=1 seek=90 conv=notrunc");
  EXPECT_EQ(why_unreadable(), "t: a deletion vector is damaged or cut short");
  shell("rm t/ab/*");
  EXPECT_THAT(why_unreadable(), HasSubstr("d3fe2512ff61.bin: the file is missing"));
  folder.write(entry(4), with_vector("remove", in_file));
  EXPECT_EQ(rows("t"), Lines{});
}

TEST_F(Delta, IsNoFilesTarget) {
  first_commit("");
  for (const char* location : {"t", "t/*.parquet", "."}) {
    config.targets = {{"files", location}};
    EXPECT_THAT([this] { read(); }, ThrowsMessage<UsageError>(HasSubstr("name the target as `delta: t`")));
  }
}

TEST_F(Delta, RefusesWhatItDoesNotUnderstand) {
  first_commit(R"("deletionVectors")");
  EXPECT_EQ(rows("t"), Lines{"1"});
  folder.write(entry(1), with_vector("add", R"("storageType":"p","pathOrInlineDv":"/a.bin","sizeInBytes":1)"));
  expect_refusal("files outside its own folder");
  folder.write(entry(1), with_vector("add", R"("storageType":"i","pathOrInlineDv":"00000","sizeInBytes":4)"));
  expect_refusal("a format of deletion vectors");
  for (const char* path : {"../a.parquet", "/a.parquet", "file:/a.parquet"}) {
    folder.write(entry(1), fmt::format(R"({{"add":{{"path":"{}"}}}})", path));
    expect_refusal("files outside its own folder");
  }
  folder.write(entry(1), R"({"protocol":{"minReaderVersion":4}})");
  expect_refusal("reader version 4");
  folder.write(entry(1), R"({"protocol":{"minReaderVersion":3,"readerFeatures":["catalogManaged"]}})");
  expect_refusal("the table feature catalogManaged");
  folder.write(entry(1), R"({"add":{"size":1}})");
  EXPECT_THAT(why_unreadable(), HasSubstr("an action lacks a field"));
}

}  // namespace
}  // namespace rerunproof::test
