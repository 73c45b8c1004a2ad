// A slow pipeline gets smaller samples, and the report says so.
#include "model/text.h"
#include "tests/run/project.h"

namespace rerunproof::test {
namespace {

using testing::HasSubstr;

TEST(Depth, LightCoversEveryKillPointAndFewerOfTheOthers) {
  const std::string checks = "--only recovery,interrupt,io-error";
  const Checked light = Project().run_config(merging("none"), checks + " --depth light");
  EXPECT_EQ(light.status, 0) << light.out;
  EXPECT_EQ(light.report.coverage.points_covered, light.report.coverage.points);
  EXPECT_LT(light.check("io-error").cases * 3, light.report.coverage.points);
  EXPECT_TRUE(light.report.coverage.light);
  EXPECT_THAT(light.out, HasSubstr("--depth full"));
}

TEST(Depth, LightStillCatchesSwallowedErrorsAndSignals) {
  for (const auto& [check, flaw] : {std::pair{"io-error", "ignores-errors"}, {"interrupt", "term-is-fine"}}) {
    const Checked checked = Project().run_config(merging(flaw), std::string("--depth light --only ") + check);
    EXPECT_EQ(checked.finding(check).cause, "false-success") << checked.out;
  }
}

TEST(Depth, LightStillCatchesARaceBetweenAWriteAndALock) {
  const Project project;
  project.write("task.sh",
                "echo $1 > staged\n"
                "sqlite3 -cmd '.timeout 5000' app.db \"begin immediate;\n"
                "  insert or replace into t values ($1, readfile('staged')); commit\"\n");
  const Checked checked = project.run_config(
      "setup: sqlite3 app.db 'create table t(batch primary key, staged)'\nrun: sh task.sh {batch}\n"
      "targets: [{sqlite: app.db}]\nbatches: [{id: '1'}, {id: '2'}]\npromises: {concurrent: true}",
      "--only overlap --depth light");
  EXPECT_EQ(checked.finding("overlap").cause, "race") << checked.out;
}

TEST(Depth, LightSpendsFewerRunsOnShrinkingAndNamesTheSameWindow) {
  const std::string options =
      shell_quote(SOURCE_DIR "/examples/sql/lookback.broken.yaml") + " --only rebatch --cases 1 --depth ";
  const Checked full = Project().run(options + "full");
  const Checked light = Project().run(options + "light");
  EXPECT_LT(light.report.coverage.pipeline_runs, full.report.coverage.pipeline_runs);
  EXPECT_THAT(light.finding("rebatch").summary, HasSubstr("more than 3h late"));
}

TEST(Depth, IsLightForAPipelineThatTakesProcessorTimeUnlessShardsMustAgree) {
  const std::string rest = "; sqlite3 app.db 'create table t as select 1'\ntargets: [{sqlite: app.db}]";
  const std::string slow = "run: (ulimit -t 2; while true; do true; done)" + rest;
  EXPECT_FALSE(Project().run_config("run: sleep 1.5" + rest, "--only determinism").report.coverage.light);
  EXPECT_THAT(Project().run_config(slow, "--only determinism").notes(), HasSubstr("Since a run takes"));
  for (const char* option : {"--depth full", "--shard 1/2"}) {
    const Checked checked = Project().run_config(slow, std::string("--only determinism ") + option);
    EXPECT_EQ(checked.check("determinism").status, Status::Pass) << option;
    EXPECT_FALSE(checked.report.coverage.light) << option;
  }
}

TEST(Depth, RefusesWhatMakesNoSense) {
  for (const char* options : {"--depth deep", "--depth light --exhaustive"}) {
    const Checked checked = Project().run_config(merging("none"), options);
    EXPECT_EQ(checked.status, 2) << options;
    EXPECT_THAT(checked.err, HasSubstr("--depth")) << options;
  }
}

}  // namespace
}  // namespace rerunproof::test
