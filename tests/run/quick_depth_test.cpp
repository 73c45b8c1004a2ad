// Quick depth is a small sample of every check, and is never taken for more.
#include "reports/json.h"
#include "tests/run/project.h"

namespace rerunproof::test {
namespace {

using testing::HasSubstr;

TEST(QuickDepth, PassesASoundPipelineInFortyRunsWithEveryCheckTried) {
  const Checked checked = Project().run_config(merging("none", "depth: quick"), "");
  EXPECT_EQ(checked.status, 0) << checked.out;
  EXPECT_TRUE(checked.report.coverage.quick);
  EXPECT_LE(checked.report.coverage.pipeline_runs, 40U);
  for (const char* id : {"replay", "atomicity", "recovery", "late-batch", "sequences", "interrupt", "io-error"})
    EXPECT_GT(checked.check(id).cases, 0U) << id;
  EXPECT_THAT(checked.notes(), HasSubstr("this is a sample"));
}

TEST(QuickDepth, CatchesSwallowedErrorsAndSignals) {
  for (const auto& [check, flaw] : {std::pair{"io-error", "ignores-errors"}, {"interrupt", "term-is-fine"}}) {
    const Checked checked = Project().run_config(merging(flaw), "--depth quick");
    EXPECT_EQ(checked.finding(check).cause, "false-success") << checked.out;
  }
}

TEST(QuickDepth, IsTheNextStepWhenABudgetRunsOut) {
  const Checked checked = Project().run_config(merging("none"), "--budget 1ms");
  EXPECT_EQ(checked.status, 3);
  EXPECT_THAT(checked.report.next_step, HasSubstr("`--depth quick --budget "));
}

TEST(QuickDepth, NeverCallsAFindingOfTheBaselineFixed) {
  const Project project;
  const std::string only = "--only interrupt ";
  ASSERT_EQ(project.run_config(merging("term-is-fine"), only + "--depth light --out old").status, 1);
  const auto standing_at = [&](const std::string& flaw, const std::string& depth) {
    const Checked checked = project.run_config(merging(flaw), only + "--baseline old/report.json --depth " + depth);
    EXPECT_EQ(checked.status, 0) << checked.out;
    return checked.report.baseline.value().findings.at(0).standing;
  };
  EXPECT_EQ(standing_at("term-is-fine", "quick"), Standing::Known);
  EXPECT_EQ(standing_at("none", "quick"), Standing::Untried);
  EXPECT_EQ(standing_at("none", "light"), Standing::Fixed);
}

TEST(QuickDepth, MergesIntoTheReportOfOneMachineAndWithNoOtherDepth) {
  const Project project;
  const std::string only = "--only replay,recovery ";
  const Checked whole = project.run_config(merging("none"), only + "--depth quick");
  project.run(only + "--depth quick --shard 1/2 --out ../one");
  project.run(only + "--depth quick --shard 2/2 --out ../two");
  project.run(only + "--depth light --shard 2/2 --out ../light");
  const Finished merged = project.shell("rerunproof merge ../one/report.json ../two/report.json --out ../merged");
  EXPECT_EQ(merged.status, 0) << merged.out << merged.err;
  const Report report = parse_report(project.read("../merged/report.json"), "");
  EXPECT_TRUE(report.coverage.quick);
  EXPECT_EQ(find_check(report, "recovery")->cases, whole.check("recovery").cases);
  const Finished mixed = project.shell("rerunproof merge ../one/report.json ../light/report.json --out ../mixed");
  EXPECT_EQ(mixed.status, 2);
  EXPECT_THAT(mixed.err, HasSubstr("quick depth"));
}

TEST(QuickDepth, DoesNotGoWithExhaustive) {
  const Checked checked = Project().run_config(merging("none"), "--depth quick --exhaustive");
  EXPECT_EQ(checked.status, 2);
  EXPECT_THAT(checked.err, HasSubstr("--depth quick"));
}

}  // namespace
}  // namespace rerunproof::test
