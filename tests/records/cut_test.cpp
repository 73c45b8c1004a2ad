#include <gmock/gmock.h>

#include "scenarios/records/cut/source_rows.h"

namespace rerunproof::records {
namespace {

using testing::ElementsAre;

Config cutting(std::size_t into, std::vector<std::string> load = {}) {
  return {.batches = std::vector<BatchSpec>(into), .cut = CutSpec{.load = std::move(load), .into = into}};
}

Feed feed_of(const std::string& column, const std::string& text) {
  return {.name = "a.csv", .column = column, .table = *read_table("a.csv", text, {})};
}

Feed cut_feed(const Config& config, const std::string& column, const std::string& text) {
  std::vector feeds = {feed_of(column, text)};
  assign_batches(feeds, config);
  return feeds.front();
}

std::string after_delivering(const Feed& feed, const Config& config, const std::vector<std::string>& batches) {
  SourceRows rows(feed, config);
  for (const std::string& batch : batches) rows.deliver(batch);
  return write_table(rows.table());
}

TEST(Cut, NumbersGoByValueAndNullsComeFirst) {
  EXPECT_THAT(cut_feed(cutting(2), "n", "n,x\n10,a\n9,b\n,c\n100,d\n9,e\n").batches, ElementsAre(0, 0, 0, 1, 0));
}

TEST(Cut, TablesAreCutAtTheSameTimes) {
  std::vector feeds = {feed_of("at", "at\n2026-03-01\n2026-03-02\n2026-03-03\n"),
                       feed_of("seen", "seen\n2026-03-03 00:00:00\n")};
  assign_batches(feeds, cutting(3));
  EXPECT_THAT(feeds[0].batches, ElementsAre(0, 1, 2));
  EXPECT_THAT(feeds[1].batches, ElementsAre(2));
}

TEST(Cut, ListedBatchesStartAtTheirIds) {
  Config config = cutting(0);
  config.batches = {{"2026-03-02"}, {"2026-03-03"}};
  EXPECT_THAT(
      cut_feed(config, "at", "at\n2026-01-01 10:00\n2026-03-02 23:59\n2026-03-03 00:00\n2027-01-01 00:00\n").batches,
      ElementsAre(0, 0, 1, 1));
}

TEST(Cut, ALoadColumnKeepsItsValuesInOrderAndEndsAtTheSameOneInAnyOther) {
  const Config config = cutting(2, {"load_no"});
  const std::string all = "id,load_no\na,3\nb,5\nc,5\nd,8\n";
  const Feed feed = cut_feed(config, "load_no", all);
  const std::string first = write_table(feed.part(0));
  const std::string second = write_table(feed.part(1));
  EXPECT_EQ(after_delivering(feed, config, {first, second}), all);
  EXPECT_EQ(after_delivering(feed, config, {second, "id,load_no\n", first, "id,load_no\ne,1\nf,2\n"}),
            "id,load_no\nd,5\na,8\nb,8\nc,8\ne,9\nf,9\n");
}

TEST(Cut, ALoadColumnThatCountsRowsStaysUnique) {
  const Config config = cutting(2, {"seq"});
  const Feed feed = cut_feed(config, "seq", "id,seq\na,1\nb,2\nc,3\n");
  EXPECT_EQ(after_delivering(feed, config, {"id,seq\nc,3\n", "id,seq\nb,2\na,1\n", "id,seq\nd,7\ne,7\n"}),
            "id,seq\nc,1\nb,3\na,2\nd,4\ne,5\n");
}

TEST(Cut, ALoadTimeGoesOnPastTheSamples) {
  const Config config = cutting(2, {"at"});
  const Feed feed = cut_feed(config, "id", "id,at\n1,2026-03-01 06:00:00+00\n2,2026-03-01 06:00:00+00\n");
  EXPECT_EQ(after_delivering(feed, config, {write_table(feed.part(0)), write_table(feed.part(1))}),
            "id,at\n1,2026-03-01 06:00:00+00\n2,2026-04-02 06:00:00+00\n");
}

TEST(Cut, ARowReplacesAnOlderOneOnlyWhereKeysAreUnique) {
  Config config = cutting(2);
  config.records = {.key = {"id"}, .version = "v"};
  const std::vector<std::string> batches = {"id,v\n1,9\n2,9\n", "id,v\n1,10\n2,8\n"};
  EXPECT_EQ(after_delivering(cut_feed(config, "v", "id,v\n1,1\n2,2\n"), config, batches), "id,v\n2,9\n1,10\n");
  EXPECT_EQ(after_delivering(cut_feed(config, "v", "id,v\n1,1\n1,2\n"), config, batches),
            "id,v\n1,9\n2,9\n1,10\n2,8\n");
}

}  // namespace
}  // namespace rerunproof::records
