#include "tests/reference/system/copy.h"

namespace rerunproof::test {
namespace {
using namespace testing;

class SoundPipeline : public TestWithParam<std::string> {};

TEST_P(SoundPipeline, PassesEveryCheck) {
  const ReferenceCopy copy("rerunproof.yaml");
  copy.edit("--strategy, merge", "--strategy, " + GetParam());
  const Finished run = copy.rerunproof("run");
  ASSERT_EQ(run.status, 0) << run.out << run.err;
  for (const CheckResult& check : copy.report().checks) {
    // It has no contract here, reaches no server, and reads raw files that do not change.
    const bool applies = check.id != "model" && check.id != "connection" && check.id != "source-change";
    EXPECT_EQ(check.status, applies ? Status::Pass : Status::Skipped) << check.id;
  }
}

INSTANTIATE_TEST_SUITE_P(Strategies, SoundPipeline, Values("merge", "replace-partition", "incremental"),
                         [](const auto& strategy) { return as_test_name(strategy.param); });

struct Catch {
  std::string twin;
  std::string check;
  std::string cause;
};

void PrintTo(const Catch& one, std::ostream* out) { *out << one.check; }

class BrokenTwin : public TestWithParam<Catch> {};

TEST_P(BrokenTwin, IsCaughtAndItsCaseFailsAgain) {
  const ReferenceCopy copy("rerunproof.yaml");
  copy.use_twin(GetParam().twin);
  const Finished run = copy.rerunproof("run", "--only " + GetParam().check);
  ASSERT_EQ(run.status, 1) << run.out << run.err;
  const std::vector<Finding> findings = find_check(copy.report(), GetParam().check)->findings;
  ASSERT_THAT(findings, Contains(Field(&Finding::cause, GetParam().cause))) << run.out;

  const std::string replay = "rerunproof replay out/" + findings.front().case_file;
  EXPECT_EQ(copy.shell(replay).status, 1);
}

INSTANTIATE_TEST_SUITE_P(Twins, BrokenTwin,
                         ValuesIn(std::vector<Catch>{{"split-commit", "atomicity", "partial-state"},
                                                     {"ledger-last", "recovery", "doubled-rows"},
                                                     {"blind-insert", "replay", "doubled-rows"},
                                                     {"first-page", "completeness", "chunk-boundary"},
                                                     {"early-watermark", "watermark", "watermark-ahead"},
                                                     {"rewinding-watermark", "watermark", "watermark-rewinds"},
                                                     {"folder-scan", "raw-damage", "unlisted-file"},
                                                     {"no-validation", "raw-damage", "damage-accepted"},
                                                     {"ledger-by-id", "id-reuse", "reuse-ignored"},
                                                     {"wall-clock", "determinism", "clock-column"},
                                                     {"republish", "side-effect", "doubled-rows"},
                                                     {"reused-attempt", "attempts", "unsafe-attempt"},
                                                     {"never-updates", "expect", "unexpected-rows"},
                                                     {"skips-late-rows", "rebuild", "rebuild-differs"},
                                                     {"new-fingerprint", "upgrade", "upgrade-fails"},
                                                     {"appends-notices", "recovery", "repeated-notice"},
                                                     {"forgets-notices", "side-effect", "lost-notice"}}),
                         [](const auto& one) { return as_test_name(one.param.twin); });

TEST(Demo, PassesThePipelineAndCatchesTheTwinFromAnEmptyFolder) {
  const Scratch scratch;
  const Finished demo = scratch.shell("PATH=/usr/bin " + shell_quote(PROGRAM_DIR "/rerunproof") + " demo");
  ASSERT_EQ(demo.status, 0) << demo.out << demo.err;
  const Report sound = parse_report(scratch.read("rerunproof-out/demo/sound/report.json"), "");
  EXPECT_EQ(sound.verdict, Verdict::Pass);
  EXPECT_THAT(demo.out, ContainsRegex("Not tested: [0-9]+ checks"));
  const std::string clean = sound.metrics.at(0).readings.at(0).checksum.substr(0, 12) + "  56,380";
  for (const std::string mishap : {"a deleted raw file", "a reused batch id", "a late batch"})
    EXPECT_THAT(demo.out, ContainsRegex(mishap + " +" + clean + " +" + clean + "\n"));
  EXPECT_THAT(demo.out, ContainsRegex("a kill and a retry +" + clean + " +[0-9a-f]+ +[0-9,]+  <- wrong"));
  const Report broken = parse_report(scratch.read("rerunproof-out/demo/broken/report.json"), "");
  const std::vector<Finding>& findings = find_check(broken, "recovery")->findings;
  ASSERT_FALSE(findings.empty());
  EXPECT_THAT(demo.out, HasSubstr(findings.front().replay));
  EXPECT_EQ(scratch.shell(findings.front().replay).status, 1);
}

}  // namespace
}  // namespace rerunproof::test
