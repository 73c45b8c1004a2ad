#include <gmock/gmock.h>

#include "reports/gate/baseline.h"
#include "reports/render/formats.h"
#include "tests/reports/samples.h"

namespace rerunproof::test {
namespace {
using namespace ::testing;

Report with_allowances() {
  Report report = passing_report();
  report.masks = {{"logs"}, {"*._load_id"}, {"orders.at", "", false, Volatility::Clock}, {"ledger.at", "", true}};
  report.tolerances = std::vector<Tolerance>{{"*.ratio", 0.1}, {"orders.ratio", 0.001}};
  report.blind_spots = {{"127.0.0.1:80", BlindSpot::Kind::Server, "", true}, {"sleep", BlindSpot::Kind::Process}};
  return report;
}

std::vector<std::string> loosened_by(void (*change)(Report&)) {
  Report report = with_allowances();
  change(report);
  report.baseline = compare_with_baseline(report, with_allowances(), "old.json");
  EXPECT_EQ(verdict_of(report), report.baseline->loosened.empty() ? Verdict::Pass : Verdict::Fail);
  return report.baseline->loosened;
}

TEST(Loosening, FailsTheGate) {
  EXPECT_THAT(loosened_by([](Report& now) { now.masks.push_back({"payments"}); }),
              ElementsAre("`ignore` now has payments"));
  EXPECT_THAT(loosened_by([](Report& now) { now.masks[0].name = "log*"; }), SizeIs(1));
  EXPECT_THAT(loosened_by([](Report& now) { now.masks[2].compared_as.reset(); }), SizeIs(1));
  EXPECT_THAT(loosened_by([](Report& now) {
                now.masks[3] = {"ledger.at", "", false, Volatility::Clock};
              }),
              ElementsAre("`volatile` now has ledger.at as a clock"));
  EXPECT_THAT(loosened_by([](Report& now) { now.tolerances->push_back({"orders.cents", 1e-9}); }), SizeIs(1));
  EXPECT_THAT(loosened_by([](Report& now) { now.tolerances->pop_back(); }),
              ElementsAre("`tolerance` for orders.ratio rose from 0.001 to 0.1"));
  EXPECT_THAT(loosened_by([](Report& now) { now.checks[0].status = Status::Waived; }),
              ElementsAre("`waive` now has replay"));
  EXPECT_THAT(loosened_by([](Report& now) { now.blind_spots[1].accepted = true; }),
              ElementsAre("`blind_spots` now accepts sleep"));
}

TEST(Loosening, IsNotTheSameOrATighterConfig) {
  EXPECT_THAT(loosened_by([](Report&) {}), IsEmpty());
  EXPECT_THAT(loosened_by([](Report& now) {
                now.masks = {{"logs.text"}, {"orders._load_id", "", false, Volatility::Clock}};
                now.tolerances = std::vector<Tolerance>{{"payments.ratio", 0.01}};
                now.blind_spots.clear();
              }),
              IsEmpty());
  Report old = with_allowances();
  old.tolerances.reset();
  EXPECT_THAT(compare_with_baseline(with_allowances(), old, "old.json").loosened, IsEmpty());
}

TEST(Loosening, ShowsInEveryFormat) {
  Report report = passing_report();
  report.masks.push_back({"payments"});
  report.baseline = compare_with_baseline(report, passing_report(), "old.json");
  report.verdict = verdict_of(report);
  for (const Format& format : report_formats()) {
    EXPECT_THAT(format.render(report), HasSubstr("now has payments")) << format.name;
    if (format.name == std::string("junit")) {
      EXPECT_THAT(format.render(report), HasSubstr("failures=\"1\""));
    }
  }
}

TEST(AbsentFinding, IsFixedOnlyIfItWasTriedAgain) {
  const auto standing_after = [](void (*change)(Report&)) {
    Report old = passing_report();
    old.coverage.generated_cases = 8;
    Report now = old;
    old.checks.push_back({.id = "rebatch", .status = Status::Fail, .cases = 8, .findings = {{.key = "lost-rows:t"}}});
    now.checks.push_back({.id = "rebatch", .status = Status::Pass, .cases = 8});
    change(now);
    return compare_with_baseline(now, old, "old.json").findings.at(0).standing;
  };
  EXPECT_EQ(standing_after([](Report&) {}), Standing::Fixed);
  const std::vector<void (*)(Report&)> changes = {
      [](Report& now) { now.coverage.light = true; },        [](Report& now) { now.coverage.exhaustive = false; },
      [](Report& now) { now.coverage.generated_cases = 2; }, [](Report& now) { now.seed = 8; },
      [](Report& now) { now.batches_digest = "other"; },     [](Report& now) { now.masks.push_back({"t"}); },
      [](Report& now) { now.checks.back().not_judged = 1; }, [](Report& now) { now.checks.pop_back(); }};
  for (std::size_t i = 0; i < changes.size(); ++i) EXPECT_EQ(standing_after(changes[i]), Standing::Untried) << i;

  Report light = passing_report();
  light.coverage.light = true;
  EXPECT_EQ(compare_with_baseline(light, failing_report(), "old.json").findings.at(0).standing, Standing::Fixed);
}

TEST(Leftover, WithItsTimestampInAnOlderBaselineIsKnown) {
  const auto standing_of = [](const std::string& before, const std::string& now) {
    const auto with_table = [](const std::string& name) {
      Report report = failing_report();
      report.checks[1].findings[0].relation = name;
      report.checks[1].findings[0].key = "doubled-rows:" + name;
      return report;
    };
    return compare_with_baseline(with_table(now), with_table(before), "old.json").findings.at(0).standing;
  };
  EXPECT_EQ(standing_of("s__dbt_tmp20260301080000123456", "s__dbt_tmp*"), Standing::Known);
  EXPECT_EQ(standing_of("stage_4711", "stage_*"), Standing::Known);
  EXPECT_EQ(standing_of("stage_orders", "stage_*"), Standing::New);
  EXPECT_EQ(standing_of("orders_2025", "orders_2026"), Standing::New);
}

}  // namespace
}  // namespace rerunproof::test
