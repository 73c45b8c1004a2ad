#include "scenarios/damage.h"

#include <gtest/gtest.h>

namespace rerunproof {
namespace {

TEST(Cut, TakesOneWholeRecord) {
  EXPECT_EQ(without_last_record("{\"a\": 1}\n{\"a\": \"}\\\"{\"}\n\n"), "{\"a\": 1}\n");
  EXPECT_EQ(without_last_record("[1, 2]\n[3, 4]\n"), "[1, 2]\n");
  EXPECT_EQ(without_last_record("[\n {\"a\": [1, 2]},\n {\"a\": [3, 4]}\n]\n"), "[\n {\"a\": [1, 2]}]\n");
  EXPECT_EQ(without_last_record("\xEF\xBB\xBF[{\"a\": 1}]"), "\xEF\xBB\xBF[]");
  EXPECT_EQ(without_last_record("a,b\r\n1,x\r\n2,\"two\r\nlines\"\r\n\r\n"), "a,b\r\n1,x\r\n");
}

TEST(Cut, ReadsCsvAsTheSamplesAreRead) {
  EXPECT_EQ(without_last_record("a,b\n1,5\" disk\n2,x\n3,y\n"), "a,b\n1,5\" disk\n2,x\n");
  EXPECT_EQ(without_last_record("a,b\r1,x\r2,y\r"), "a,b\r1,x\r");
  EXPECT_EQ(without_last_record("a,b\n1,x\n2,y\n \n,\n"), "a,b\n1,x\n");
  EXPECT_EQ(without_last_record("Sales, March\na;b\n1,5;\"x\ny\"\n"), "Sales, March\na;b\n");
  EXPECT_EQ(without_last_record("[a],[b]\n1,x\n2,y\n"), "[a],[b]\n1,x\n");
}

TEST(Cut, TakesOneRecordOfJsonThatOnlySomeReadersAccept) {
  EXPECT_EQ(without_last_record("[1,NaN ,3]"), "[1,NaN ]");
  EXPECT_EQ(without_last_record("[\"Caf\xE9,\", \"x\"]"), "[\"Caf\xE9,\"]");
  EXPECT_EQ(without_last_record("{'a': 1}\n{'a': 2}\n"), "{'a': 1}\n");
  EXPECT_EQ(without_last_record("[\n{'a': 1},\n{'a': 2}\n]\n"), std::nullopt);
}

TEST(Cut, FindsNothingInAnEmptyBatch) {
  for (const char* empty : {"", "\n", "[]", "[ ]\n", "a,b\n", "\na,b\n"})
    EXPECT_EQ(without_last_record(empty), std::nullopt) << empty;
}

TEST(Alter, ChangesANumberRatherThanADate) {
  EXPECT_EQ(with_digit_altered(R"({"cents":309,"day":"2026-01-31"})"), R"({"cents":308,"day":"2026-01-31"})");
  EXPECT_EQ(with_digit_altered("7,1.50,08:00:00,sku9\n"), "7,1.51,08:00:00,sku9\n");
  EXPECT_EQ(with_digit_altered("sku9"), "sku8");
  EXPECT_EQ(with_digit_altered("none"), std::nullopt);
}

TEST(Stray, KeepsTheFolderAndEveryExtension) {
  EXPECT_EQ(stray_name("v1.2/part-0.jsonl.gz"), "v1.2/part-099.jsonl.gz");
  EXPECT_EQ(stray_name("data"), "data99");
}

}  // namespace
}  // namespace rerunproof
