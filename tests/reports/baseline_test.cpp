#include "reports/gate/baseline.h"

#include <gmock/gmock.h>

#include "reports/render/formats.h"
#include "tests/reports/samples.h"

namespace rerunproof::test {
namespace {

using namespace ::testing;

Report against(Report report, const Report& baseline) {
  report.baseline = compare_with_baseline(report, baseline, "old.json");
  report.verdict = verdict_of(report);
  return report;
}

Finding& finding_of(Report& report) { return report.checks[1].findings[0]; }

std::string told(const Report& report) { return render_terminal(report, {}); }

TEST(Baseline, AKnownFindingPassesAndIsStillShown) {
  const Report report = against(failing_report(), failing_report());
  EXPECT_EQ(report.verdict, Verdict::Pass);
  EXPECT_THAT(told(report),
              AllOf(HasSubstr("still has 1 known finding"), HasSubstr("[known]"), HasSubstr("Not before cleaning up")));
}

TEST(Baseline, AQuickOneThatNamesSystemCallsStillHasItsRowsCompared) {
  const auto killed_before = [](const std::string& point, std::uint64_t more_rows) {
    Report report = failing_report();
    report.coverage.quick = true;
    finding_of(report).steps = {"Run batch 1, and kill it just before " + point + " on app.db."};
    finding_of(report).diff.extra += more_rows;
    return report;
  };
  EXPECT_EQ(against(killed_before("remove #1", 5), killed_before("unlink #1", 0)).verdict, Verdict::Fail);
  EXPECT_EQ(against(killed_before("truncate #1", 5), killed_before("openat #1", 0)).verdict, Verdict::Fail);
  EXPECT_EQ(against(killed_before("remove #1", 0), killed_before("unlink #1", 0)).verdict, Verdict::Pass);
  EXPECT_EQ(against(killed_before("remove #2", 5), killed_before("unlink #1", 0)).verdict, Verdict::Pass);
}

TEST(Baseline, ANewFindingFailsEvenBesideAKnownOne) {
  EXPECT_EQ(against(failing_report(), passing_report()).verdict, Verdict::Fail);
  Report report = failing_report();
  report.checks[1].findings.push_back({.key = "lost-rows:orders"});
  EXPECT_EQ(against(report, failing_report()).verdict, Verdict::Fail);
}

TEST(Baseline, ACheckThatFailsThroughAnothersFindingIsKnownIfItFailedBefore) {
  Report report = failing_report();
  report.checks.push_back({.id = "sequences", .status = Status::Fail, .cases = 5});
  EXPECT_EQ(against(report, report).verdict, Verdict::Pass);
  EXPECT_EQ(against(report, failing_report()).verdict, Verdict::Fail);
}

TEST(Baseline, AFindingOfAnUnfinishedRunIsJudgedByWhereItShowsAndNotByItsRows) {
  Report old = failing_report();
  Finding finding = finding_of(old);
  finding.diff.extra += 100;
  EXPECT_TRUE(is_known_so_far("recovery", finding, old));
  EXPECT_FALSE(is_known_so_far("sequences", finding, old));
  EXPECT_FALSE(is_known_so_far("recovery", finding, passing_report()));
  finding_of(old).others.emplace();
  finding.others = std::vector<RelationDiff>{{"refunds", "lost-rows"}};
  EXPECT_FALSE(is_known_so_far("recovery", finding, old));
}

TEST(Baseline, MoreRowsColumnsOrRunsAreWorse) {
  Report old = failing_report();
  old.timelines.push_back({.run = "replay"});
  const auto after = [&](const auto& change) {
    Report report = old;
    change(finding_of(report));
    return told(against(report, old));
  };
  EXPECT_THAT(after([](Finding& finding) { finding.diff.extra = 101; }),
              AllOf(StartsWith("FAIL"), HasSubstr("worse: 101 extra rows, up from 100")));
  EXPECT_THAT(after([](Finding& finding) { finding.columns.emplace_back("ratio"); }),
              HasSubstr("worse: now also column ratio"));
  EXPECT_THAT(after([](Finding& finding) {
                finding.ranges.push_back({"replay", 1, 1});
              }),
              HasSubstr("worse: now also in the replay"));
  EXPECT_THAT(after([](Finding& finding) { finding.diff.extra = 50; }), StartsWith("PASS"));
  EXPECT_THAT(after([](Finding& finding) { finding.scenarios = finding.ranges[0].last = 9; }), StartsWith("PASS"));
}

TEST(Baseline, OtherBatchesCompareNeitherRowsNorMetrics) {
  Report report = failing_report();
  report.batches_digest = "other";
  finding_of(report).diff.extra = 500;
  report.metrics[0].readings[0].checksum = "moved";
  EXPECT_THAT(told(against(report, failing_report())),
              AllOf(StartsWith("PASS"), HasSubstr("were not compared"), Not(HasSubstr("moved on"))));
}

TEST(Baseline, NamesAFixOnlyWhenTheWholeCheckRan) {
  Report report = passing_report();
  EXPECT_THAT(told(against(report, failing_report())), HasSubstr("recovery fixed: a retry adds"));
  report.shard = {1, 2};
  EXPECT_THAT(told(against(report, failing_report())), Not(HasSubstr("fixed")));
  report.shard = {};
  report.coverage.cut_short = true;
  EXPECT_THAT(told(against(report, failing_report())), Not(HasSubstr("fixed")));
}

TEST(Baseline, ACheckThatNoLongerRunsFails) {
  Report report = passing_report();
  report.checks[1].status = Status::Skipped;
  EXPECT_THAT(told(against(report, failing_report())),
              AllOf(StartsWith("FAIL"), HasSubstr("recovery no longer runs"), Not(HasSubstr("fixed"))));
  report.checks.erase(report.checks.begin() + 1);
  EXPECT_EQ(against(report, passing_report()).verdict, Verdict::Fail);
}

TEST(Baseline, KnownFindingsNeverHideDoubt) {
  const auto verdict_after = [](const auto& change) {
    Report report = failing_report();
    change(report);
    return against(report, report).verdict;
  };
  EXPECT_EQ(verdict_after([](Report& report) { report.coverage.cut_short = true; }), Verdict::Inconclusive);
  EXPECT_EQ(verdict_after([](Report& report) { report.checks[0].status = Status::Inconclusive; }),
            Verdict::Inconclusive);
  EXPECT_EQ(verdict_after([](Report& report) { report.checks[1].reason = "a fault never fired"; }),
            Verdict::Inconclusive);
  EXPECT_EQ(against({.reason = "the clean run fails"}, failing_report()).verdict, Verdict::Inconclusive);
}

TEST(Baseline, ShowsAMovedMetricWithoutFailing) {
  Report report = passing_report();
  report.metrics[0].readings[0] = failing_report().metrics[0].readings[1];
  EXPECT_THAT(told(against(report, passing_report())), AllOf(StartsWith("PASS"), HasSubstr("metric revenue moved"),
                                                             HasSubstr("1200) became ('SECRET day', 2400)")));
  EXPECT_THAT(against(passing_report(), passing_report()).baseline->moved_metrics, IsEmpty());
}

}  // namespace
}  // namespace rerunproof::test
