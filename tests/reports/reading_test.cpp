#include <gmock/gmock.h>

#include "model/text.h"
#include "reports/advice/next_step.h"
#include "reports/gate/baseline.h"
#include "reports/json.h"
#include "reports/metric_diff.h"
#include "reports/render/formats.h"
#include "reports/render/html.h"
#include "reports/safe_text.h"
#include "reports/wording.h"
#include "tests/reports/samples.h"

// What a reader of a report is told, and how often.
namespace rerunproof::test {
namespace {
using namespace ::testing;

TEST(OneFlaw, ThatSeveralChecksSeeIsShownInFullOnce) {
  Report report = failing_report();
  report.checks.push_back({.id = "interrupt", .status = Status::Fail, .findings = report.checks[1].findings});
  for (const Format& format : report_formats()) {
    const std::string name = format.name;
    if (name != "text" && name != "markdown" && name != "annotations") continue;
    const std::string text = format.render(report);
    EXPECT_EQ(text.find("Upsert by key"), text.rfind("Upsert by key")) << name;
    EXPECT_THAT(text, HasSubstr("Also seen by interrupt")) << name;
  }
  report.checks.back().status = Status::Waived;
  EXPECT_THAT(Document(report).flaws, SizeIs(2));
}

TEST(OneFlaw, HoldsFindingsWithOtherKeysAndLeadsWithTheHarmThatLasts) {
  const auto failed = [](const char* id, const std::vector<Finding>& findings) {
    return CheckResult{.id = id, .status = Status::Fail, .findings = findings};
  };
  const Report report = {
      .checks = {failed("atomicity", {{.key = "a", .cause = "partial-state", .flaw = "x"}}),
                 failed("recovery", {{.key = "b", .flaw = "x"}, {.key = "c", .flaw = "x"}, {.key = "d", .flaw = "y"}}),
                 failed("clock", {{.key = "e"}, {.key = "f"}})}};
  const std::vector<Flaw> flaws = Document(parse_report(render_json(report), "report.json")).flaws;
  ASSERT_THAT(flaws, ElementsAre(SizeIs(3), SizeIs(1), SizeIs(1), SizeIs(1)));
  EXPECT_EQ(flaws[0][0].finding.key, "b");
  EXPECT_THAT(flaws[0][0].also.lines, ElementsAre("Also seen by atomicity and recovery in 1 more way."));
}

TEST(NextStep, EndsEveryInconclusiveRun) {
  const std::vector<std::pair<void (*)(Report&), std::string>> doubts = {
      {[](Report& report) {
         report.reason = "the clean run failed";
         report.next_step = "Run it by hand.";
       },
       "by hand"},
      {[](Report& report) {
         report.checks[0].status = Status::Inconclusive;
         report.checks[0].next_step = "Add a batch.";
       },
       "Add a batch"},
      {[](Report& report) { report.reason = "cannot start a process"; }, "rerunproof doctor"},
      {[](Report& report) { report.coverage.cut_short = true; }, "--budget"},
      {[](Report& report) { report.coverage.points_covered = 1; }, "same order"},
      {[](Report& report) { report.checks[2].status = Status::Inconclusive; }, "watermark: select"},
      {[](Report& report) { report.checks[0].status = Status::Inconclusive; }, "--only replay"},
      {[](Report& report) { report.checks.clear(); }, "Choose a check"},
      {[](Report& report) {
         report.strict = true;
         report.blind_spots = {{"127.0.0.1:80"}};
       },
       "a target"}};
  for (const auto& [change, step] : doubts) {
    Report report = passing_report();
    change(report);
    report.verdict = verdict_of(report);
    EXPECT_THAT(split(trim(render_terminal(report, {})), '\n').back(), AllOf(HasSubstr(" Next: "), HasSubstr(step)));
    for (const Format& format : report_formats()) {
      if (format.name == std::string("json")) continue;
      EXPECT_THAT(format.render(report), HasSubstr(step)) << format.name;
    }
  }
  EXPECT_EQ(next_step(passing_report()) + next_step(failing_report()), "");
}

TEST(NotTested, HoldsWhatAPassedCheckLeftOut) {
  Report report = passing_report();
  report.checks[1].notes = report.checks[1].untried = {"Struck 12 of 351 points."};
  report.coverage.light = true;
  report.tolerances = std::vector<Tolerance>{{"orders.ratio", 0.1}};
  const std::string text = render_terminal(report, {});
  const std::size_t start = text.find("\nNot tested\n");
  EXPECT_THAT(text.substr(start, text.find("\nNotes\n") - start),
              AllOf(HasSubstr("Struck 12 of 351"), HasSubstr("light depth"), HasSubstr("orders.ratio")));
  EXPECT_EQ(text.find("Struck"), text.rfind("Struck"));
}

TEST(QuickDepth, IsCalledASampleInEveryFormatAndFixesNothing) {
  Report report = passing_report();
  report.coverage = {.pipeline_runs = 40, .light = true, .quick = true};
  report.baseline = compare_with_baseline(report, failing_report(), "old.json");
  EXPECT_EQ(report.baseline->findings.at(0).standing, Standing::Untried);
  EXPECT_THAT(render_terminal(report, {}, "report.html"),
              StartsWith("PASS  orders passed all 2 checks that ran. The depth was quick, so this is only a sample."));
  for (const std::string& text :
       {render_terminal(report, {}), render_markdown(report), render_junit(report), render_html(report)})
    EXPECT_THAT(text, AllOf(HasSubstr("only a sample"), Not(HasSubstr("light depth")),
                            Not(HasSubstr("Wherever it was killed"))));
}

TEST(Terminal, CountsWhatWasNotTestedIfTheReportListsIt) {
  Report report = failing_report();
  for (const char* id : {"clock", "overlap"}) report.checks.push_back({.id = id, .reason = "left out"});
  report.checks[0].untried = {"Struck 12 of 351 points."};
  report.blind_spots = {{"api", BlindSpot::Kind::Server, "read-only", true}};
  EXPECT_THAT(render_terminal(report, {}, "report.html"),
              AllOf(HasSubstr("Not tested: 3 checks, some cases of 1 check, the exact values of 1 column or relation "
                              "and 1 accepted blind spot."),
                    Not(HasSubstr("clock")), Not(HasSubstr("Struck"))));
}

TEST(Terminal, ShowsThePipelinesOutputOnlyIfItFailed) {
  for (const bool failed : {false, true}) {
    Report report = failing_report();
    report.checks[1].findings[0].step_failed = failed;
    EXPECT_EQ(render_terminal(report, {}, "report.html").find("| loading") != std::string::npos, failed);
    EXPECT_THAT(render_terminal(report, {}), HasSubstr("| loading"));
  }
}

TEST(Terminal, FoldsOnlyThePassesThatHaveNothingToAdd) {
  Report report = passing_report();
  report.checks.push_back({.id = "clock", .status = Status::Pass, .cases = 8, .not_judged = 2, .planned = 10});
  EXPECT_THAT(render_terminal(report, {}, "report.html"),
              HasSubstr("  pass  clock     8 of 10 cases, 2 not judged\n  pass  recovery, replay\n"));
}

TEST(ToolOutput, LosesItsColoursAndItsProgressBars) {
  EXPECT_THAT(last_lines("\x1b[0m12:00 \x1b[1;31mERROR\x1b(B\x1b[m\x1b[K\n10%\r\x1b]0;title\x07"
                         "100%\r\n\x1b[",
                         3),
              ElementsAre("12:00 ERROR", "100%", "\\x1b["));
}

TEST(MetricRows, ArePairedByKeyAndNotByPlace) {
  const auto reading = [](CellKind key_kind, const std::vector<std::pair<const char*, const char*>>& rows) {
    MetricReading made{.rows = rows.size()};
    for (const auto& [cents, key] : rows) made.values.push_back({{CellKind::Integer, cents}, {key_kind, key}});
    return made;
  };
  for (const CellKind kind : {CellKind::Text, CellKind::Integer}) {
    const MetricReading before = reading(kind, {{"10", "1"}, {"15", "2"}, {"30", "3"}});
    MetricReading after = reading(kind, {{"15", "2"}, {"20", "1"}, {"40", "4"}});
    const RowDiff diff = metric_diff({"cents", "day"}, before, after);
    EXPECT_THAT(diff.key, ElementsAre("day"));
    ASSERT_THAT((std::vector{diff.changed, diff.missing, diff.extra}), Each(1U));
    EXPECT_EQ(diff.samples[0].expected, before.values[0]);
    EXPECT_EQ(diff.samples[0].actual, after.values[1]);
    after.rows = 100;
    EXPECT_EQ(metric_diff({"cents", "day"}, before, after).missing, 0U);
  }
}

}  // namespace
}  // namespace rerunproof::test
