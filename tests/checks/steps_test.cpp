// The table of what each step must end in, on written-out histories.
#include <gmock/gmock.h>

#include "model/text.h"
#include "scenarios/oracles/expectations.h"

namespace rerunproof {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// "ab" is a table with the rows a and b. After a slash comes the watermark's bound, and a + adds a staging table.
// A ! takes the table's key away.
StatePtr state(const std::string& text) {
  auto made = std::make_shared<State>();
  const std::vector<std::string> parts = split(text, '/');
  if (text.find('!') == std::string::npos) made->shape = {{"facts", "primary key (value)"}};
  for (const char row : replace_all(parts[0], "!", "")) {
    Relation& relation = made->relations[row == '+' ? "staging" : "facts"];
    relation.columns = {"value"};
    ++relation.rows;
    relation.digest += digest_of(std::string(1, row));
  }
  if (parts.size() > 1) made->watermark = {{Cell{CellKind::Text, parts[1]}}};
  return made;
}

struct Line {
  Step step;
  int status;
  std::string after;
  std::string unfaulted;
};

// A pipeline whose clean run of a batch adds one row, named by the batch's sample. It refuses the sample x.
class Steps : public testing::Test, public Oracle {
 public:
  const Config& config() const override { return config_; }
  void scan(const State&, const std::string&, const RowVisitor&) const override { FAIL() << "steps need no rows"; }
  Files sample_files(const std::string&, std::uint64_t) const override { return {}; }
  const History& clean_run() const override { return *clean_; }

  std::shared_ptr<const History> history_of(const Scenario& scenario) const override {
    std::vector<Line> lines;
    std::string rows;
    for (const Step& step : scenario.steps) {
      const std::string& row = scenario.batches[step.batch].sample;
      if (row != "x" && rows.find(row) == std::string::npos) rows += row;
      lines.push_back({step, row == "x" ? 1 : 0, rows});
    }
    return std::make_shared<History>(written(scenario.batches, lines));
  }

 protected:
  static History written(const std::vector<Batch>& batches, const std::vector<Line>& lines) {
    History history{{batches}};
    for (const Line& line : lines) {
      history.scenario.steps.push_back(line.step);
      const StatePtr before = history.results.empty() ? state("") : history.last_state();
      history.results.push_back({.exit = {line.status == 0, line.status},
                                 .before = before,
                                 .after = state(line.after),
                                 .unfaulted = state(line.unfaulted)});
    }
    return history;
  }

  std::vector<std::pair<std::string, Cause>> judged(const std::vector<Line>& lines) const {
    std::vector<std::pair<std::string, Cause>> found;
    for (const Violation& each : judge_steps(written(batches_, lines), *this).judgement.violations)
      found.emplace_back(each.rule, each.cause);
    return found;
  }

  static auto breaks(const std::string& rule, Cause cause) { return ElementsAre(std::pair(rule, cause)); }

  const Step a{.batch = 0};
  const Step b{.batch = 1};
  const Step reused{.batch = 2};
  const Step reused_with_junk{.batch = 3};
  const Step killed{.batch = 0, .fault = {FaultKind::Kill}};
  const Step retry{.kind = StepKind::Retry, .batch = 0};

  Config config_;
  std::vector<Batch> batches_ = {{"1", "", "a"}, {"2", "", "b"}, {"1", "", "c"}, {"1", "", "x"}};
  std::shared_ptr<const History> clean_ = clean({batches_[0], batches_[1]});
};

TEST_F(Steps, AReplayMustSucceedAndChangeNothing) {
  EXPECT_THAT(judged({{a, 0, "a"}, {a, 0, "a"}}), IsEmpty());
  EXPECT_THAT(judged({{a, 0, "a"}, {a, 0, "aa"}}), breaks("replay", Cause::DoubledRows));
  EXPECT_THAT(judged({{a, 0, "a"}, {a, 1, "a"}}), breaks("replay", Cause::RerunFails));
}

TEST_F(Steps, AKillLeavesTheOldStateOrTheNew) {
  EXPECT_THAT(judged({{killed, 137, "", "a"}}), IsEmpty());
  EXPECT_THAT(judged({{killed, 137, "a", "a"}}), IsEmpty());
  EXPECT_THAT(judged({{killed, 137, "z", "a"}}), breaks("atomicity", Cause::PartialState));
}

TEST_F(Steps, AStagingTableCountsOnlyAfterTheRetry) {
  EXPECT_THAT(judged({{killed, 137, "+", "a"}, {retry, 0, "a"}}), IsEmpty());
  EXPECT_THAT(judged({{killed, 137, "+", "a"}, {retry, 0, "a+"}}), breaks("recovery", Cause::DoubledRows));
}

TEST_F(Steps, AStuckRetryIsToldFromAWrongOne) {
  EXPECT_THAT(judged({{killed, 137, "", "a"}, {retry, 1, ""}}), breaks("recovery", Cause::Stuck));
  EXPECT_THAT(judged({{killed, 137, "", "a"}, {retry, 0, ""}}), breaks("recovery", Cause::LostRows));
}

TEST_F(Steps, TheNextBatchMayBeRefusedUntilTheRetry) {
  const Step retry_next{.kind = StepKind::RetryIfFailed, .batch = 1};
  EXPECT_THAT(judged({{killed, 137, "", "a"}, {b, 1, ""}, {retry, 0, "a"}, {retry_next, 0, "ab"}}), IsEmpty());
  EXPECT_THAT(judged({{killed, 137, "", "a"}, {b, 0, "b"}, {retry, 0, "b"}}), breaks("recovery", Cause::LostRows));
}

TEST_F(Steps, AGentleFaultMayEndInSuccessOnlyWithTheWorkDone) {
  const Step full_disk{.fault = {FaultKind::NoSpace}};
  EXPECT_THAT(judged({{full_disk, 0, "a", "a"}}), IsEmpty());
  EXPECT_THAT(judged({{full_disk, 1, "", "a"}}), IsEmpty());
  EXPECT_THAT(judged({{full_disk, 0, "", "a"}}), breaks("io-error", Cause::FalseSuccess));
}

TEST_F(Steps, ALateBatchFollowsThePromise) {
  EXPECT_THAT(judged({{b, 0, "b"}, {a, 0, "ab"}}), IsEmpty());
  EXPECT_THAT(judged({{b, 0, "b"}, {a, 0, "b"}}), breaks("late-batch", Cause::LostRows));
  config_.promises.on_late = OnLate::Reject;
  EXPECT_THAT(judged({{b, 0, "b"}, {a, 1, "b"}}), IsEmpty());
  EXPECT_THAT(judged({{b, 0, "b"}, {a, 0, "b"}}), breaks("late-batch", Cause::LateAgainstPromise));
}

TEST_F(Steps, AReusedIdIsRefusedOrReplacedButNeverSkippedOrMixed) {
  EXPECT_THAT(judged({{a, 0, "a"}, {reused, 1, "a"}, {b, 0, "ab"}}), IsEmpty());
  EXPECT_THAT(judged({{a, 0, "a"}, {reused, 0, "c"}, {b, 0, "cb"}}), IsEmpty());
  EXPECT_THAT(judged({{a, 0, "a"}, {reused, 0, "a"}}), breaks("id-reuse", Cause::ReuseIgnored));
  EXPECT_THAT(judged({{a, 0, "a"}, {reused, 0, "ac"}}), breaks("id-reuse", Cause::ReuseMixed));
  EXPECT_THAT(judged({{a, 0, "a"}, {reused_with_junk, 0, "a"}}), IsEmpty()) << "a control run refuses that content";
  config_.promises.on_reuse = OnReuse::Reject;
  EXPECT_THAT(judged({{a, 0, "a"}, {reused, 0, "c"}}), breaks("id-reuse", Cause::ReuseAgainstPromise));
  config_.promises.on_reuse = OnReuse::Replace;
  EXPECT_THAT(judged({{a, 0, "a"}, {reused, 1, "a"}}), breaks("id-reuse", Cause::ReuseAgainstPromise));
}

TEST_F(Steps, WithNothingToCompareWithTheJudgeSaysSo) {
  const auto answer = [&](const std::vector<Line>& lines) {
    return broken_rule("id-reuse", written(batches_, lines), *this);
  };
  EXPECT_EQ(answer({{a, 0, "a"}, {reused_with_junk, 0, "ax"}}).not_judged, kNoReference);
  EXPECT_TRUE(answer({{a, 0, "a"}, {reused, 1, "a"}}).is_judged());
  EXPECT_FALSE(answer({{a, 0, "a"}, {a, 0, "aa"}, {reused, 1, "aa"}}).is_judged()) << "the replay has spoilt the data";
}

TEST_F(Steps, AKeyMayBeGoneAfterAKillButNotAfterItsRetry) {
  EXPECT_THAT(judged({{killed, 137, "a!", "a"}, {retry, 0, "a"}}), IsEmpty());
  EXPECT_THAT(judged({{killed, 137, "a!", "a"}, {retry, 0, "a!"}}), breaks("recovery", Cause::WrongShape));
  EXPECT_THAT(judged({{a, 0, "a"}, {a, 0, "a!"}}), breaks("replay", Cause::WrongShape));
  EXPECT_THAT(judged({{a, 0, "a"}, {a, 0, "aa!"}}), breaks("replay", Cause::DoubledRows));
}

TEST_F(Steps, DamageIsRefusedAndAStrayFileMayBeIgnored) {
  const Step cut{.damage = {DamageKind::Cut}};
  const Step stray{.damage = {DamageKind::Stray}};
  EXPECT_THAT(judged({{cut, 1, ""}, {a, 0, "a"}}), IsEmpty());
  EXPECT_THAT(judged({{cut, 0, ""}}), breaks("raw-damage", Cause::DamageAccepted));
  EXPECT_THAT(judged({{cut, 1, "z"}}), breaks("raw-damage", Cause::FailedButChanged));
  EXPECT_THAT(judged({{cut, 1, ""}, {a, 1, ""}}), breaks("raw-damage", Cause::Stuck));
  EXPECT_THAT(judged({{stray, 0, "a"}}), IsEmpty());
  EXPECT_THAT(judged({{stray, 0, "aa"}}), breaks("raw-damage", Cause::UnlistedFile));
}

TEST_F(Steps, BoundsCompareAsNumbersThenInstantsThenText) {
  const auto moving = [&](const std::string& from, const std::string& to) {
    return judged({{a, 0, "a/" + from}, {b, 0, "ab/" + to}});
  };
  const auto rewinds = breaks("watermark", Cause::WatermarkRewinds);
  EXPECT_THAT(moving("9", "10"), IsEmpty());
  EXPECT_THAT(moving("1700000000000000001", "1700000000000000000"), rewinds);
  EXPECT_THAT(moving("2026-03-01T10:00:00+02:00", "2026-03-01 09:00:00"), IsEmpty());
  EXPECT_THAT(moving("v2", "v10"), rewinds);
  EXPECT_THAT(judged({{a, 0, "a/1"}, {b, 0, "ab"}}), rewinds);
}

TEST_F(Steps, AFaultedRunMovesTheWatermarkOnlyWithItsData) {
  EXPECT_THAT(judged({{killed, 137, "a/1", "a/1"}}), IsEmpty());
  EXPECT_THAT(judged({{killed, 137, "/1", "a/1"}}), breaks("watermark", Cause::WatermarkAhead));
}

}  // namespace
}  // namespace rerunproof
