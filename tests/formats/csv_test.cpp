#include "formats/csv.h"

#include <gtest/gtest.h>

#include <random>

namespace rerunproof::formats {
namespace {

using Fields = std::vector<CsvField>;

TEST(Csv, GivesEachRowItsPlaceAndEachFieldItsQuoting) {
  CsvReader reader(lines_of("a,\"b\",\r\n\r\n\"x,\r\ny\",5\" disk,\"\"\r \n"), ',');
  ASSERT_TRUE(reader.next());
  EXPECT_EQ(reader.row().fields, (Fields{{"a"}, {"b", true}, {""}}));
  ASSERT_TRUE(reader.next());
  EXPECT_EQ(reader.row().fields, (Fields{{"x,\r\ny", true}, {"5\" disk"}, {"", true}}));
  EXPECT_EQ(reader.row().line, 3U);
  EXPECT_EQ(reader.row().offset, 10U);
  ASSERT_TRUE(reader.next());
  EXPECT_TRUE(reader.row().is_blank());
  EXPECT_EQ(reader.row().line, 5U);
  EXPECT_FALSE(reader.next());
  EXPECT_FALSE(reader.is_unclosed());
}

TEST(Csv, NamesTheRowWhoseQuoteNeverCloses) {
  CsvReader reader(lines_of("a\n\"b\nc\n"), ',');
  ASSERT_TRUE(reader.next());
  EXPECT_FALSE(reader.next());
  EXPECT_TRUE(reader.is_unclosed());
  EXPECT_EQ(reader.row().line, 2U);
}

TEST(Csv, CutsAWideRowShort) {
  CsvReader reader(lines_of("a;b;c;d;e\nf"), ';', 2);
  ASSERT_TRUE(reader.next());
  EXPECT_EQ(reader.row().fields, (Fields{{"a"}, {"b"}, {"c"}}));
  ASSERT_TRUE(reader.next());
  EXPECT_EQ(reader.row().fields, Fields{{"f"}});
}

TEST(Csv, ReadsBackWhatItWrites) {
  constexpr std::string_view kLetters = "\",;\r\n x";
  std::mt19937 random(1);
  for (int round = 0; round < 2'000; ++round) {
    Fields fields(2 + random() % 3);
    for (CsvField& field : fields) {
      for (auto letters = random() % 4; letters > 0; --letters) field.text += kLetters[random() % kLetters.size()];
      field.is_quoted = random() % 2 == 0 || csv_text({field}, ',') != field.text;
    }
    const std::string text = csv_text(fields, ',');
    CsvReader reader(lines_of(text), ',');
    ASSERT_TRUE(reader.next()) << text;
    ASSERT_EQ(reader.row().fields, fields) << text;
    ASSERT_FALSE(reader.next()) << text;
  }
}

}  // namespace
}  // namespace rerunproof::formats
