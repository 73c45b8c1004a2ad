// Samples as people save them, read with no column named.
#include <gmock/gmock.h>

#include "model/error.h"
#include "model/text.h"
#include "scenarios/records/learn/table.h"
#include "tests/support/scratch.h"

namespace rerunproof {
namespace {
using testing::HasSubstr;

TEST(SampleReader, FindsTheHeaderByTheShapeOfTheTable) {
  for (const char* content :
       {"id,name,price\n1,x,\n2,y,\n", "Daily orders,,\nid,name,price\n1,x,3\n2,y,\n",
        "Orders, by day, of 2026, in euros\n\nid,name,price\n1,x,3\n2,y,4\n",
        "Exported,2026-03-01,\n,,\nid,name,price\n1,x,3\n2,y,4\n", "sep=;\nid;name;price\n1;x;3,50\n2;y;4,50\n",
        "# one, two, three\n# made by hand\nid,name,price\n1,x,3\n2,y,4\n",
        "id\tname\tprice\n1\ta, b, c, d\t3\n2\ty\t4\n", "id,name,price\n1,x,3,\n2,y,4,\n",
        "id,name,price\n1,x\n2,y\n"}) {
    const records::Table table = records::read_table("a.csv", content, {}).value();
    EXPECT_EQ(join(table.columns, "|"), "id|name|price") << content;
    EXPECT_EQ(table.records.size(), 2U) << content;
  }
}

TEST(SampleReader, WritesUtf16AndGzipBackAsTheyWere) {
  const test::Scratch scratch;
  scratch.write("plain", "\xEF\xBB\xBFid,name\r\n1,Zoë 😀\r\n");
  for (const std::string store : {"iconv -f utf8 -t utf-16le", "iconv -f utf8 -t utf-16be", "cat"}) {
    scratch.shell(store + " < plain > a.csv; gzip -fk a.csv");
    const records::Table table = records::read_table("a.csv.gz", scratch.read("a.csv.gz"), {}).value();
    EXPECT_EQ(table.records.at(0).values.at(1).text, "Zoë 😀");
    scratch.write("again.gz", records::write_table(table));
    EXPECT_EQ(scratch.shell("gzip -dc again.gz | cmp - a.csv").status, 0) << store;
  }
  const auto reading = [](const std::string& content) { return [=] { records::read_table("a.csv", content, {}); }; };
  EXPECT_THAT(reading(scratch.read("a.csv.gz").substr(0, 24)),
              testing::ThrowsMessage<UsageError>(HasSubstr("damaged")));
  EXPECT_THAT(reading("\xFF\xFEx"), testing::ThrowsMessage<UsageError>(HasSubstr("a.csv:1: not valid UTF-16")));
}

}  // namespace
}  // namespace rerunproof
