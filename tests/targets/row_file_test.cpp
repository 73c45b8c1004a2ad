#include "stores/formats/row_file.h"

#include "compare/fingerprint.h"
#include "stores/store.h"
#include "tests/targets/fixture.h"

namespace rerunproof::test {
namespace {

class RowFile : public testing::Test {
 protected:
  // The header, then the rows; or why there are none.
  Lines read(const std::string& name) {
    const RecordSource records = [&](const RecordVisitor& visit) { read_csv_or_json(folder / name, name, visit); };
    try {
      const Lines columns = columns_of(records);
      Lines lines = {join(columns, " ")};
      CellSink cells(Projection(columns, {}), [&](const Lines&, const Row& row) { lines.push_back(line_of(row)); });
      send_records(records, columns, cells);
      return lines;
    } catch (const Unreadable& error) {
      return {error.what()};
    }
  }
  Lines parse(const std::string& content) {
    folder.write("f", content);
    return read("f");
  }

  Scratch folder;
};

TEST_F(RowFile, ReadsAFileHoweverItWasSaved) {
  for (const char* content :
       {"a,b\n1,x y\n2.5,\n", "\uFEFFa,b\r\n1,x y\r\n2.5,", "\nb;a\n\nx y;1\n \n;2.50\n\n", "a\tb\r1\tx y\r2.5\t\r",
        "sep=|\r\n\"a\"|\"b\"\n\"1\"|\"x y\"\n2.5|\n", "{\"a\":1,\"b\":\"x y\"}\n{\"a\":2.5}\n",
        "\xef\xbb\xbf{\"b\":\"x y\",\"a\":1.0}\r\n\r\n{\"b\":null,\"a\":25e-1}",
        "[\n {\"a\": true,\n \"b\": \"x y\"},\n {\"a\": 2.5}\n]\n"})
    EXPECT_EQ(parse(content), (Lines{"a b", "1 'x y'", "2.5 NULL"})) << content;
}

TEST_F(RowFile, KeepsCsvTextAsItIs) {
  EXPECT_EQ(parse("a,a,b,c,d\n007, x ,\"\",\"1,\"\"2\"\"\n3\",5\" disk\n"),
            (Lines{"a a:2 b c d", "'007' ' x ' '' '1,\"2\"\n3' '5\" disk'"}));
}

TEST_F(RowFile, KeepsEveryDigitAndSortsNestedKeys) {
  EXPECT_EQ(parse(R"({"a": 123456789012345678901234567890, "b": {"z": [1.0, "\u00e9", {}], "y": null}, "c": "1"})"),
            (Lines{"a b c", R"(123456789012345678901234567890 '{"y":null,"z":[1,"é",{}]}' '1')"}));
}

TEST_F(RowFile, ReadsNanAndInfinityAsPythonWritesThem) {
  EXPECT_EQ(parse(R"({"a": NaN, "b": [Infinity, -Infinity], "c": "\\", "d": "\" NaN"})"),
            (Lines{"a b c d", R"(nan '[inf,-inf]' '\' '" NaN')"}));
  for (const char* content : {R"({"a": None})", R"({"a": 1NaN})", R"({"a": NaN1})", R"({"a": Inf)"})
    EXPECT_EQ(parse(content), Lines{"f:1: this is not valid JSON, or it is cut short"}) << content;
}

TEST_F(RowFile, SaysWhyJsonIsRefused) {
  EXPECT_EQ(parse("{\"a\":1}\n{\"a\":\"Caf\xe9\"}\n"), Lines{"f:2: the text is not UTF-8"});
  EXPECT_EQ(parse("{\"a\":\"Caf\xc3"), Lines{"f:1: this is not valid JSON, or it is cut short"});
  EXPECT_EQ(parse("{'a': 1}\n"), Lines{"f:1: this is not valid JSON, whose strings have double quotes"});
  EXPECT_EQ(parse("{\"a\": 1e999}\n"), Lines{"f:1: a number is too large for a 64-bit float"});
  EXPECT_EQ(parse("{\"a\": \"\\ud800\"}\n"), Lines{"f:1: a string has half of a UTF-16 surrogate pair"});
  EXPECT_THAT(parse("{\"a\": \"x\ty\"}\n")[0], testing::HasSubstr("control character"));
}

TEST_F(RowFile, NamesTheLineOfTheDamage) {
  EXPECT_EQ(parse("a,b\n1,2\n3\n"), Lines{"f:3: 1 field where the header has 2"});
  EXPECT_EQ(parse("a,b\n1,\"2"), Lines{"f:2: the file ends inside a quoted field"});
  EXPECT_EQ(parse("{\"a\":1}\n{\"a\":"), Lines{"f:2: this is not valid JSON, or it is cut short"});
  EXPECT_EQ(parse("{\"a\":1}\n[[1]]"), Lines{"f:2: a row must be a JSON object"});
  EXPECT_EQ(parse("{\"a\":" + std::string(1000, '[')), Lines{"f:1: the JSON is nested more than 200 deep"});
  EXPECT_THAT(parse("\xff\xfe"
                    "a")[0],
              testing::HasSubstr("UTF-16"));
}

TEST_F(RowFile, AnEmptyFileHasNoRows) {
  for (const char* content : {"", "\n", "a,b\n", "[]"}) EXPECT_EQ(parse(content), Lines{""});
}

TEST_F(RowFile, ReadsCompressedFilesUnlessTheyAreTorn) {
  ASSERT_EQ(folder.shell("printf 'a\\n1\\n' | gzip > f.gz; printf '' | gzip > empty.gz").status, 0);
  EXPECT_EQ(read("f.gz"), (Lines{"a", "1"}));
  EXPECT_EQ(read("empty.gz"), Lines{""});
  const std::string whole = folder.read("f.gz");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    folder.write("cut.gz", whole.substr(0, size));
    EXPECT_THAT(read("cut.gz"), testing::ElementsAre(testing::StartsWith("cut.gz:"))) << size;
  }
}

}  // namespace
}  // namespace rerunproof::test
