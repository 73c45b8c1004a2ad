// Findings are told as they are confirmed, and the first that fails the run can end it.
#include "model/text.h"
#include "tests/run/project.h"

namespace rerunproof::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// It appends on every run, so `replay` fails before any kill is tried.
const std::string kDoubling =
    "run: sqlite3 app.db \"create table if not exists t(v); insert into t values ('CELL' || 'VALUE')\"\n"
    "targets: [{sqlite: app.db}]\n";
const std::string kChecks = "--only replay,io-error --jobs 1 --depth light";

TEST(FailFast, StopsAtTheFirstFindingAndLeavesTheRestInDoubt) {
  const Project project;
  const Checked checked = project.run_config(kDoubling, kChecks + " --fail-fast");
  EXPECT_EQ(checked.status, 1) << checked.out << checked.err;
  EXPECT_EQ(checked.finding("replay").cause, "doubled-rows");
  EXPECT_EQ(checked.check("io-error").status, Status::Inconclusive);
  EXPECT_EQ(project.shell(checked.finding("replay").replay).status, 1);
}

TEST(FailFast, WithoutItTheRunGoesOnAndEachFindingIsToldOnceWithNoValues) {
  const Checked checked = Project().run_config(kDoubling, kChecks);
  EXPECT_NE(checked.check("io-error").status, Status::Inconclusive) << checked.out;
  const auto tells_it = [](const std::string& line) { return line.starts_with("rerunproof: replay finding: "); };
  EXPECT_EQ(std::ranges::count_if(split(checked.err, '\n'), tells_it), 1) << checked.err;
  EXPECT_THAT(checked.out, HasSubstr("CELLVALUE"));
  EXPECT_THAT(checked.err, Not(HasSubstr("CELLVALUE")));
}

TEST(FailFast, GoesOnPastAWaivedFinding) {
  const Checked checked = Project().run_config(kDoubling + "waive: {replay: it appends, io-error: so does a retry}",
                                               kChecks + " --fail-fast");
  EXPECT_THAT(checked.err, HasSubstr("replay finding (waived): "));
  EXPECT_GT(checked.check("io-error").cases, 0U) << checked.out;
  EXPECT_FALSE(checked.report.coverage.cut_short);
}

TEST(FailFast, GoesOnPastAFindingThatTheBaselineKnows) {
  const Project project;
  ASSERT_EQ(project.run_config(kDoubling, kChecks + " --out old").status, 1);
  const Checked checked = project.run(kChecks + " --fail-fast --baseline old/report.json");
  EXPECT_EQ(checked.status, 0) << checked.out;
  EXPECT_THAT(checked.err, HasSubstr("replay finding (known): "));
}

TEST(FailFast, ASoundPipelinePasses) {
  const Checked checked = Project().run_config(merging("none"), "--only replay,atomicity --fail-fast");
  EXPECT_EQ(checked.status, 0) << checked.out;
  EXPECT_THAT(checked.err, Not(HasSubstr(" finding: ")));
}

}  // namespace
}  // namespace rerunproof::test
