// Quick depth is a small sample of every check, and is never taken for more.
#include "tests/run/project.h"

namespace rerunproof::test {
namespace {

using testing::HasSubstr;

TEST(QuickDepth, PassesASoundPipelineInFortyRunsWithEveryCheckTried) {
  const Checked checked = Project().run_config(merging("none", "depth: quick"));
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

TEST(QuickDepth, DoesNotGoWithExhaustive) {
  const Checked checked = Project().run_config(merging("none"), "--depth quick --exhaustive");
  EXPECT_EQ(checked.status, 2);
  EXPECT_THAT(checked.err, HasSubstr("--depth quick"));
}

}  // namespace
}  // namespace rerunproof::test
