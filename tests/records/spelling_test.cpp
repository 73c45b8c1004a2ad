#include "scenarios/records/learn/spelling.h"

#include <gtest/gtest.h>

#include <random>

#include "scenarios/records/learn/calendar.h"

namespace rerunproof::records {
namespace {

// Each time, and the next that its precision can tell from it.
const std::vector<std::pair<std::string, std::string>> kTimes = {
    {"2026-03-31", "2026-04-01"},
    {"2026-03-01T08:28:59Z", "2026-03-01T08:29:00Z"},
    {"2026-03-01 08:28:00.120", "2026-03-01 08:28:00.121"},
    {"2026-03-01T08:28:00.000Z", "2026-03-01T08:28:01.000Z"},
    {"2026-03-01T08:28:00.123456789Z", "2026-03-01T08:28:00.123457000Z"},
    {"2026-03-01T00:00:00", "2026-03-02T00:00:00"},
    {"2026-03-01T23:59:59-05:00", "2026-03-02T00:00:00-05:00"},
    {"2026-03-01 08:28:00+02", "2026-03-01 08:28:01+02"},
    {"2026-03-01 08:28:00 UTC", "2026-03-01 08:28:01 UTC"},
    {"2026/03/01 08:28", "2026/03/01 08:29"},
    {"01.03.2026 08:28", "01.03.2026 08:29"},
    {"31/03/2026", "01/04/2026"},
    {"3/31/2026 11:59 PM", "4/1/2026 12:00 AM"},
    {"31-Mar-26", "01-Apr-26"},
    {"March 9, 2026", "March 10, 2026"},
    {"Sun, 01 Mar 2026 08:28:00 GMT", "Sun, 01 Mar 2026 08:28:01 GMT"},
    {"20260331", "20260401"},
    {"20260301T082800Z", "20260301T082801Z"},
    {"1772353680", "1772353681"},
    {"1772353680123", "1772353680124"}};

TEST(TimeSpelling, WritesTheNextTimeAsTheSampleIsSpelt) {
  for (const auto& [sample, next] : kTimes) {
    const std::vector<TimeSpelling> found = TimeSpelling::fitting({sample}, true);
    ASSERT_EQ(found.size(), 1U) << sample;
    EXPECT_EQ(found[0].write(found[0].read(sample).value() + found[0].unit()), next);
  }
}

TEST(TimeSpelling, GivesBothReadingsOfAnAmbiguousDateAndNoneOfOtherValues) {
  EXPECT_EQ(TimeSpelling::fitting({"01/03/2026", "02/03/2026"}, true).size(), 2U);
  EXPECT_EQ(TimeSpelling::fitting({"01/03/2026", "13/03/2026"}, true).size(), 1U);
  for (const char* text : {"12", "12,50", "1.2.3", "2026", "2026-02-30", "4000-01-01", "SKU-2026", "12345678"}) {
    EXPECT_TRUE(TimeSpelling::fitting({text}, true).empty()) << text;
  }
}

TEST(TimeSpelling, WhateverItTakesItCanWriteAndReadAgain) {
  std::mt19937 random(1);
  const std::string pieces = "0123456789-+:./ TZ%,";
  for (int round = 0; round < 600; ++round) {
    std::string text = kTimes[random() % kTimes.size()].first;
    text.replace(random() % text.size(), random() % 3, random() % 3, pieces[random() % pieces.size()]);
    EXPECT_NE(successor(text, 1), text);
    for (const TimeSpelling& spelling : TimeSpelling::fitting({text}, true)) {
      const Instant time = round_down(spelling.read(text).value(), spelling.unit());
      EXPECT_EQ(spelling.read(spelling.write(time)), time) << text;
    }
  }
}

TEST(Successor, KeepsTheLookOfAValue) {
  EXPECT_EQ(successor("99", 2), "101");
  EXPECT_EQ(successor("103.0", 1), "104.0");
  EXPECT_EQ(successor("99,00", 1), "100,00");
  EXPECT_EQ(successor("1,000", 1), "1,001");
  EXPECT_EQ(successor("v1.0", 1), "v1.1");
  const TimeSpelling epoch = TimeSpelling::fitting({"1772353680.0"}, true).at(0);
  EXPECT_EQ(epoch.write(*epoch.read("1772353680.0") + std::chrono::seconds(1)), "1772353681.0");
  EXPECT_EQ(successor("ord-0009-eu", 1), "ord-0010-eu");
  EXPECT_EQ(successor("ann@example.com", 1), "ann2@example.com");
  EXPECT_EQ(successor("123e4567-e89b-12d3-a456-4266ffffffff", 1), "123e4567-e89b-12d3-a456-426600000000");
}

std::string next_batch(const std::vector<BatchSpec>& batches) {
  const std::string id = Calendar(batches).id(1, 1);
  return id + " " + input_for(id, batches.back(), batches);
}

TEST(Calendar, ContinuesIdsAndPaths) {
  EXPECT_EQ(next_batch({{"2026-02-28", "in/2026-02-28.csv"}}), "2026-03-01 in/2026-03-01.csv");
  EXPECT_EQ(next_batch({{"2026-02-21", "a"}, {"2026-02-28", "in/20260228"}}), "2026-03-07 in/20260307");
  EXPECT_EQ(next_batch({{"2026-12", "in/2026/12.csv"}}), "2027-01 in/2027/01.csv");
  EXPECT_EQ(next_batch({{"at_2026-02-28T22", "a"}, {"at_2026-02-28T23", "b.csv"}}),
            "at_2026-03-01T00 b-at2026-03-01T00.csv");
  EXPECT_EQ(next_batch({{"4", "v3/day4.csv"}, {"3", "v3/day3.csv"}}), "5 v3/day5.csv");
  EXPECT_EQ(next_batch({{"a", "data/first.tsv"}}), "a2 data/first-a2.tsv");
}

}  // namespace
}  // namespace rerunproof::records
