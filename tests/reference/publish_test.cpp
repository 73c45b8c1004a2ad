#include <map>
#include <random>

#include "tests/reference/pipeline.h"

namespace reference {
namespace {

const std::string kPublishedOrder = order(1, 1, "03-01T08", 100);

TEST(ReferenceLedger, TheSameContentFromANewAttemptIsAlreadyPublished) {
  Pipeline pipeline;
  EXPECT_EQ(pipeline.load("a", kPublishedOrder), Outcome::Published);
  const std::string before = pipeline.folder.read("warehouse.db");
  EXPECT_EQ(pipeline.load("a", kPublishedOrder), Outcome::AlreadyPublished);
  EXPECT_EQ(pipeline.folder.read("warehouse.db"), before);
}

TEST(ReferenceLedger, OtherContentUnderAPublishedIdIsAConflict) {
  Pipeline pipeline;
  pipeline.load("a", kPublishedOrder);
  EXPECT_THAT([&] { pipeline.load("a", order(1, 1, "03-02T08", 5)); }, FailsWith(Status::Conflict, "needs a new id"));
  EXPECT_EQ(pipeline.facts(), "1:100");
}

TEST(ReferenceLedger, AFailedNotificationIsSentByTheRetryAndOnlyOnce) {
  Pipeline pipeline;
  pipeline.folder.write("outbox", "a file where the folder should be");
  EXPECT_THAT([&] { pipeline.load("a/1", kPublishedOrder); }, FailsWith(Status::NotAnnounced, "is published"));
  std::filesystem::remove(pipeline.folder / "outbox");
  EXPECT_EQ(pipeline.load("a/1", kPublishedOrder), Outcome::AlreadyPublished);
  EXPECT_TRUE(std::filesystem::remove(pipeline.folder / "outbox/batch-a%2F1.txt"));
  pipeline.load("a/1", kPublishedOrder);
  EXPECT_TRUE(std::filesystem::is_empty(pipeline.folder / "outbox"));
}

TEST(ReferenceFormats, OpensAStoredVersion1WarehouseAndAttempt) {
  Pipeline pipeline;
  Options options = pipeline.stage("new", order(1001, 1, "03-09T08", 1));
  const Path fixtures = Path(SOURCE_DIR) / "tests/reference/fixtures/version-1";
  pipeline.folder.write("warehouse.db", rerunproof::read_file(fixtures / "warehouse.db"));
  EXPECT_EQ(publish(options), Outcome::Published);
  options.batch = "2026-03-01";
  options.raw = fixtures / "attempt";
  EXPECT_EQ(publish(options), Outcome::AlreadyPublished);
  EXPECT_EQ(pipeline.facts(), "1001:1 1002:12900 1003:780 1004:5615");
  // The stored row hashes still match, so the same records add nothing to the history.
  pipeline.load("again", rerunproof::read_file(fixtures / "attempt/orders/part-00000.jsonl"));
  EXPECT_EQ(pipeline.column("count(*)", "orders_history"), "5");
}

TEST(ReferenceFormats, RefusesANewerWarehouse) {
  Pipeline pipeline;
  Database(pipeline.folder / "warehouse.db", 0).run("pragma user_version = 2");
  EXPECT_THAT([&] { pipeline.load("a", kPublishedOrder); }, FailsWith(Status::Usage, "schema version 2"));
}

class ReferenceStrategy : public testing::TestWithParam<Strategy> {
 protected:
  void SetUp() override { pipeline.strategy = GetParam(); }
  Pipeline pipeline;
};

TEST_P(ReferenceStrategy, ALateBatchIsAppliedWithoutUndoingOrRewinding) {
  pipeline.load("new", order(1, 1, "04-20T08", 150) + order(2, 1, "04-20T09", 200));
  pipeline.load("late", kPublishedOrder + order(3, 1, "03-01T09", 300));
  pipeline.load("empty", "");
  EXPECT_EQ(pipeline.facts(), "1:150 2:200 3:300");
  EXPECT_EQ(pipeline.column("total_cents", "orders_history"), "100 150 200 300");
  EXPECT_EQ(pipeline.column("source || '=' || upper_bound", "watermarks"), "orders=2026-04-20T09:00:00Z");
  EXPECT_EQ(pipeline.column("batch_id || '=' || records", "ledger"), "empty=0 late=2 new=2");
}

TEST_P(ReferenceStrategy, AKeyThatMovesLeavesItsOldPartition) {
  pipeline.load("a", kPublishedOrder + order(2, 1, "03-01T09", 200));
  pipeline.load("b", order(1, 2, "03-02T08", 100));
  EXPECT_EQ(pipeline.column("order_id || '@' || order_date", "orders"), "1@2026-03-02 2@2026-03-01");
}

TEST_P(ReferenceStrategy, ATieOnTheVersionEndsTheSameInEitherOrder) {
  const std::string rival = order(1, 1, "03-01T08", 999);
  Pipeline reversed;
  reversed.strategy = GetParam();
  pipeline.load("a", kPublishedOrder);
  pipeline.load("b", rival);
  reversed.load("b", rival);
  reversed.load("a", kPublishedOrder);
  EXPECT_EQ(pipeline.facts(), reversed.facts());
  EXPECT_EQ(pipeline.column("total_cents", "orders_history"), "100 999");
}

TEST_P(ReferenceStrategy, TheNewestVersionWinsInRandomBatches) {
  std::mt19937 random(7);
  const auto below = [&](unsigned bound) { return static_cast<int>(random() % bound); };
  std::map<int, int> newest;
  for (int batch = 0; batch < 12; ++batch) {
    std::string orders;
    for (int rows = below(6); rows > 0; --rows) {
      const int id = below(9);
      const int day = 10 + below(15);
      orders += order(id, 1 + (id + day) % 3, fmt::format("03-{}T08", day), day);
      newest[id] = std::max(newest[id], day);
    }
    pipeline.load(std::to_string(batch), orders);
    std::string expected;
    for (const auto& [id, day] : newest) expected += fmt::format("{}{}:{}", expected.empty() ? "" : " ", id, day);
    ASSERT_EQ(pipeline.facts(), expected) << "after batch " << batch;
  }
}

std::string name_of(const testing::TestParamInfo<Strategy>& test) {
  return std::vector<std::string>{"Merge", "ReplacePartition", "Incremental"}.at(test.index);
}

INSTANTIATE_TEST_SUITE_P(All, ReferenceStrategy,
                         testing::Values(Strategy::Merge, Strategy::ReplacePartition, Strategy::Incremental), name_of);

}  // namespace
}  // namespace reference
