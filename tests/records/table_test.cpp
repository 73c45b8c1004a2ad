#include "scenarios/records/learn/table.h"

#include <gmock/gmock.h>

#include <random>

#include "model/error.h"
#include "model/text.h"

namespace rerunproof::records {
namespace {
using testing::ElementsAre;
using testing::HasSubstr;

Table read(const std::string& name, const std::string& content) { return read_table(name, content, {"id"}).value(); }

std::vector<std::string> rows_of(const Table& table) {
  std::vector<std::string> rows{join(table.columns, "|")};
  for (const Record& record : table.records) {
    std::vector<std::string> cells;
    for (const RecordValue& value : record.values) cells.push_back(value.is_null() ? "-" : value.text);
    rows.push_back(join(cells, "|"));
  }
  return rows;
}

std::string error_of(const std::string& name, const std::string& content) {
  try {
    read(name, content);
  } catch (const UsageError& error) {
    return error.what();
  }
  return "no error";
}

const std::vector<std::pair<std::string, std::string>> kTidyFiles = {
    {"a.csv", "id,name,price\n1,\"Lind, \"\"B\"\"\",\n2,\"two\nlines\",NULL\n"},
    {"a.csv", "\xEF\xBB\xBFid;name;price\r\n1;Zoë;12,50\r\n2;x;\\N"},
    {"a.csv", "sep=;\nOrders of March\n\n\"id\";\"name\"\n\"1\";\"\"\n"},
    {"a.tsv", "id\tname\n1\t5\" disk, blue\n"},
    {"export", "id|name\r1|x\r"},
    {"a.jsonl",
     "{\"id\": 1, \"price\": 12.50, \"tags\": [1,{\"a\":null,\"b\":\"[\"},[]]}\n{\"id\": 2, \"price\": null}\n"},
    {"a.jsonl", "\xEF\xBB\xBF{\"id\":1,\"name\":\"Zo\\u00eb\",\"big\":123456789012345678901234567890}\r\n"},
    {"a.json", "[\n  {\"id\": 1, \"ok\": true},\n  {\"id\": 2, \"ok\": false}\n]\n"},
    {"a.json", "[]\n"},
    {"a.jsonl", ""}};

TEST(Table, IsWrittenBackAsItWasSpelt) {
  for (const auto& [name, content] : kTidyFiles) EXPECT_EQ(write_table(read(name, content)), content);
}

TEST(Table, FilesAsPeopleSaveThemGiveTheSameRecords) {
  for (const char* content :
       {"id,name\n1,x\n2,\n", "\xEF\xBB\xBFid,name\r\n1,x\r\n2,\r\n", "id;name\n\n1;x\n;\n  \n2\n",
        "Orders, by day, of 2026\n\nid\tname\n1\tx\t\n# a note\nid\tname\n2\tNULL"}) {
    EXPECT_THAT(rows_of(read("a.csv", content)), ElementsAre("id|name", "1|x", "2|-")) << content;
  }
  for (const char* content :
       {"{\"id\":1,\"name\":\"x\"}\r\n\r\n{\"id\":2}", " [{\"id\":1,\n\"name\":\"x\"},{\"name\":null,\"id\":2}]"}) {
    EXPECT_THAT(rows_of(read("a.json", content)), ElementsAre("id|name", "1|x", "2|-")) << content;
  }
}

TEST(Table, ErrorsNameFileLineAndCause) {
  EXPECT_THAT(error_of("a.csv", "id,name\r\n1,\"x\r\ny\"\r\n2,Lind, Berg\r\n"),
              HasSubstr("a.csv:4: 3 fields, but the header has 2"));
  EXPECT_THAT(error_of("a.csv", "id,name\n1,x\n2,\"y\n3,z\n"), HasSubstr("a.csv:3: a quote opens"));
  EXPECT_THAT(error_of("a.csv", "id,name,name\n"), HasSubstr("a.csv:1: the header has the column 'name' twice"));
  EXPECT_THAT(error_of("a.jsonl", "{\"id\":1}\n\n{\"id\":2,}\n"),
              HasSubstr("a.jsonl:3: not valid JSON: unexpected '}'"));
  EXPECT_THAT(error_of("a.json", "[\n{\"id\":1},\n\"two\"]"), HasSubstr("a.json:3: a record must be a JSON object"));
}

TEST(Table, RefusesPastItsLimits) {
  EXPECT_THAT(error_of("a.jsonl", "{\"id\":" + std::string(1'000'000, '[')), HasSubstr("deeper than the limit of 64"));
  EXPECT_THAT(error_of("a.csv", "id" + std::string(3'000, ',')), HasSubstr("limit of 2,000 columns"));
  std::string long_and_wide = "id" + std::string(1'999, ',') + "\n";
  for (int row = 0; row < 3'000; ++row) long_and_wide += "1\n";
  EXPECT_THAT(error_of("a.csv", long_and_wide), HasSubstr("a.csv:2502: more than the limit of 5,000,000 values"));
}

TEST(Table, OtherFormatsAreNotMistakenForOne) {
  EXPECT_FALSE(read_table("a.parquet", std::string("PAR1\0\0id", 8), {"id"}));
  EXPECT_FALSE(read_table("a.sql", "insert into t (id, name) values (1, 'x');\n", {"id"}));
  EXPECT_FALSE(read_table("_SUCCESS", "", {"id"}));
}

TEST(Table, MangledFilesAreReadOrRefused) {
  std::mt19937 random(1);
  const std::string pieces(
      "\",;\t\r\n{}[]:\\# \xFF\0"
      "1x",
      18);
  int accepted = 0;
  for (int round = 0; round < 3'000; ++round) {
    auto [name, content] = kTidyFiles[random() % (kTidyFiles.size() - 1)];
    for (auto edits = 1 + random() % 3; edits > 0; --edits) {
      content.replace(random() % (content.size() + 1), random() % 3, random() % 3, pieces[random() % pieces.size()]);
    }
    try {
      const std::optional<Table> table = read_table(name, content, {"id"});
      if (!table) continue;
      ++accepted;
      for (const Record& record : table->records) ASSERT_EQ(record.values.size(), table->columns.size()) << content;
      write_table(*table);
    } catch (const UsageError& error) {
      ASSERT_THAT(error.what(), testing::StartsWith(name + ":"));
    }
  }
  EXPECT_GT(accepted, 500);
}

}  // namespace
}  // namespace rerunproof::records
