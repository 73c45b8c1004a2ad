#include "reports/advice/rerun_advice.h"

#include <gmock/gmock.h>

#include "reports/render/formats.h"
#include "tests/reports/samples.h"

namespace rerunproof::test {
namespace {

using namespace ::testing;

TEST(RerunAdvice, SaysYesOnlyOnFullProof) {
  const auto answer_after = [](const auto& change) {
    Report report = passing_report();
    change(report);
    return rerun_advice(report).answer;
  };
  EXPECT_EQ(answer_after([](Report&) {}), "Yes.");
  EXPECT_EQ(answer_after([](Report& report) { report.checks[1].status = Status::Skipped; }), "Unknown.");
  EXPECT_EQ(answer_after([](Report& report) { report.coverage.cut_short = true; }), "Unproven, but no harm so far.");
  EXPECT_EQ(answer_after([](Report& report) { report.coverage.quick = true; }), "Unproven, but no harm so far.");
  EXPECT_EQ(answer_after([](Report& report) { report.checks[2].status = Status::Inconclusive; }), "Yes, with care.");
  EXPECT_EQ(answer_after([](Report& report) { report.shard = {1, 2}; }), "Unknown.");
  EXPECT_EQ(answer_after([](Report& report) {
              report.checks.push_back({"atomicity", Status::Fail});
            }),
            "Yes, with care.");
  EXPECT_EQ(answer_after([](Report& report) {
              report.checks.push_back({"io-error", Status::Fail});
            }),
            "Not in every case.");
}

TEST(RerunAdvice, SaysWhatIsKnownWhenTheBudgetRanOut) {
  Report report = passing_report();
  report.coverage.cut_short = true;
  report.timelines[0].points = 186;
  report.checks[1] = {"recovery", Status::Inconclusive, "the budget ran out after 10 scenarios", "", 10};
  report.checks.push_back({"rebuild", Status::Inconclusive, "the budget ran out after 0 scenarios"});
  EXPECT_EQ(rerun_advice(report).tone, Verdict::Inconclusive);
  EXPECT_THAT(rerun_advice(report).because,
              AllOf(HasSubstr("at 10 of 186 kill points"), HasSubstr("changed nothing in 3 cases"),
                    HasSubstr("Nothing is known yet from rebuild.")));

  Report flaky = report;
  flaky.checks[1].reason = "a violation was seen once";
  EXPECT_EQ(rerun_advice(flaky).answer, "Unknown.");
  Report unconfirmed = report;
  add_stretch(unconfirmed.timelines[0], {11, 11, "", "", Seen::Before, Healing::Wrong});
  EXPECT_EQ(rerun_advice(unconfirmed).answer, "Unknown.");
  report.timelines.clear();
  report.checks[0].cases = 0;
  EXPECT_EQ(rerun_advice(report).answer, "Unknown.");
}

TEST(RerunAdvice, SaysWhatToCleanUpEvenIfTheCheckIsWaived) {
  Report report = failing_report();
  report.checks[1].status = Status::Waived;
  EXPECT_EQ(rerun_advice(report).answer, "Not before cleaning up.");
  EXPECT_THAT(rerun_advice(report).first, ElementsAre(HasSubstr("load.lock")));
}

TEST(RerunAdvice, NeverPrintsACleanUpThatWasNotPlayed) {
  Report report = failing_report();
  report.checks[1].findings[0].clean_up_cases = 0;
  EXPECT_EQ(rerun_advice(report).answer, "No.");
  EXPECT_THAT(
      rerun_advice(report).first,
      ElementsAre(HasSubstr("this one died, a rerun can leave wrong rows in orders."),
                  HasSubstr("finished the batch, a rerun was harmless"), HasSubstr("No safe clean-up was found")));
  for (const Format& format : report_formats()) {
    if (format.name == std::string("json")) continue;
    EXPECT_THAT(format.render(report), Not(HasSubstr("load.lock"))) << format.name;
  }
}

TEST(RerunAdvice, CallsARerunHarmlessOnlyIfThatWasTried) {
  Report report = failing_report();
  report.checks[1].findings[0].clean_up.clear();
  report.checks[0] = {.id = "replay"};
  EXPECT_THAT(rerun_advice(report).first, Each(Not(HasSubstr("harmless"))));
}

TEST(RerunAdvice, WeighsAFindingByTheRuleThatItBreaks) {
  const auto advice_on = [](const std::string& rule) {
    Report report = passing_report();
    report.checks.push_back({.id = "sequences", .status = Status::Fail, .findings = {{.relation = "t", .rule = rule}}});
    return rerun_advice(report);
  };
  EXPECT_EQ(advice_on("recovery").answer, "Not in every case.");
  EXPECT_EQ(advice_on("atomicity").answer, "Yes, with care.");
  EXPECT_THAT(advice_on("atomicity").first, IsEmpty());
  EXPECT_EQ(advice_on("atomicity").tone, Verdict::Inconclusive);
}

}  // namespace
}  // namespace rerunproof::test
