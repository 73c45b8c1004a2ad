#include "scenarios/records/answer/keyed_rows.h"

#include <gtest/gtest.h>

#include <stdexcept>

namespace rerunproof::records {
namespace {

// States whose one relation has the columns amount, batch and id.
class Agreement : public testing::Test, public Oracle {
 protected:
  static Row row(const std::string& id, const std::string& amount, const std::string& batch) {
    return {{CellKind::Real, amount}, {CellKind::Text, batch}, {CellKind::Integer, id}};
  }

  bool agree(const std::vector<Row>& one, const std::vector<Row>& other, const Names& unseen) {
    rows_ = {one, other};
    scans = 0;
    const auto state = [&](std::uint64_t id) {
      return State{.relations = {{"orders", {.columns = {"amount", "batch", "id"}, .rows = rows_[id].size()}}},
                   .id = id};
    };
    return agree_in(state(0), state(1), {"orders"}, unseen, {}, *this);
  }

  mutable int scans = 0;

 private:
  void scan(const State& state, const std::string& relation, const RowVisitor& visit) const override {
    ++scans;
    for (const Row& each : rows_[state.id]) visit(relation_in(state, relation).columns, each);
  }
  const Config& config() const override { throw std::logic_error("not asked"); }
  std::shared_ptr<const History> history_of(const Scenario&) const override { throw std::logic_error("not asked"); }
  Files sample_files(const std::string&, std::uint64_t) const override { throw std::logic_error("not asked"); }
  const History& clean_run() const override { throw std::logic_error("not asked"); }

  std::vector<std::vector<Row>> rows_;
};

TEST_F(Agreement, EqualRowsAreReadOnceInAnyOrder) {
  const std::vector<Row> one{row("1", "0.5", "a"), row("2", "1.5", "a")};
  const std::vector<Row> other{row("2", "1.5", "b"), row("1", "0.5", "a")};
  EXPECT_TRUE(agree(one, other, {"batch"}));
  EXPECT_EQ(scans, 2);
  EXPECT_FALSE(agree(one, other, {}));
}

TEST_F(Agreement, OnlyTheLastDigitsOfAFloatMayDiffer) {
  EXPECT_TRUE(agree({row("1", "0.3", "a")}, {row("1", "0.30000000000000004", "a")}, {}));
  EXPECT_FALSE(agree({row("1", "0.3", "a")}, {row("1", "0.3001", "a")}, {}));
  EXPECT_FALSE(agree({row("1", "0.3", "a")}, {row("1", "0.3", "a"), row("1", "0.3", "b")}, {"batch"}));
}

}  // namespace
}  // namespace rerunproof::records
