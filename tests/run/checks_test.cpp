// Each check passes a sound pipeline, and catches a broken one with the right diagnosis.
#include <ctime>

#include "model/text.h"
#include "tests/run/project.h"

namespace rerunproof::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kStrict = "promises: {concurrent: true, durable: true, on_reuse: reject}\n";

void expect_passes(const Checked& checked, const std::string& ids) {
  EXPECT_EQ(checked.status, 0) << checked.out << checked.err;
  for (const std::string& id : split(ids, ',')) {
    EXPECT_EQ(checked.check(id).status, Status::Pass) << id;
    EXPECT_GT(checked.check(id).cases, 0U) << id;
  }
}

TEST(SoundPipeline, AMergePassesEveryCheckThatApplies) {
  const Checked checked = Project().run_config(merging("none", kStrict), "--cases 3");
  expect_passes(checked,
                "determinism,replay,atomicity,recovery,watermark,raw-damage,id-reuse,late-batch,sequences,clock,"
                "interrupt,io-error,overlap,power-loss");
  EXPECT_EQ(checked.report.coverage.points_covered, checked.report.coverage.points);
  EXPECT_EQ(checked.check("attempts").status, Status::Skipped);
  EXPECT_THAT(checked.check("attempts").enable, HasSubstr("extract:"));
  ASSERT_EQ(checked.report.metrics.size(), 1U);
  for (const MetricReading& reading : checked.report.metrics[0].readings) {
    EXPECT_THAT(reading.values, ElementsAre(ElementsAre(Cell{CellKind::Integer, "440"}))) << reading.moment;
  }
}

TEST(SoundPipeline, AStagedAppendPassesTheChecksOfItsOwnParts) {
  const std::string ids = "replay,recovery,raw-damage,side-effect,overlap,attempts";
  expect_passes(Project().run_config(appending("none", kStrict), "--only " + ids), ids);
}

TEST(SoundPipeline, IsNotPausedAtLocksOnItsScratchFiles) {
  const auto pauses = [](const std::string& scratch) {
    return Project()
        .run_config(
            "run: flock turn sqlite3 app.db 'create table if not exists t as select 1'\n"
            "setup: touch turn\ntargets: [{sqlite: app.db}]\npromises: {concurrent: true}\n" +
                scratch,
            "--only overlap --exhaustive")
        .check("overlap")
        .cases;
  };
  EXPECT_EQ(pauses("scratch: [turn]") + 1, pauses(""));
}

TEST(SoundPipeline, KeepsItsInstalledBytecodeUnderAMovedClock) {
  const Project project;
  project.write("load.py",
                "import sqlite3, sys, time\n"
                "assert sys.dont_write_bytecode or time.time() < " +
                    std::to_string(std::time(nullptr) + 3600) +
                    "\n"
                    "sqlite3.connect('app.db').executescript('create table if not exists t as select 1')");
  expect_passes(project.run("--only clock --target app.db -- python3 -S load.py", "env -u PYTHONDONTWRITEBYTECODE"),
                "clock");
}

struct Flaw {
  std::string check;
  std::string (*config)(const std::string&, const std::string&);
  std::string name;
  std::string cause;
};

class BrokenPipeline : public testing::TestWithParam<Flaw> {};

TEST_P(BrokenPipeline, IsCaughtAndItsSavedCaseFailsAgain) {
  const Flaw& flaw = GetParam();
  const Project project;
  const Checked checked = project.run_config(flaw.config(flaw.name, kStrict), "--only " + flaw.check);
  ASSERT_EQ(checked.status, 1) << checked.out << checked.err;
  const Finding& finding = checked.finding(flaw.check);
  EXPECT_EQ(finding.cause, flaw.cause) << checked.out;
  const Finished replayed = project.shell(finding.replay);
  EXPECT_EQ(replayed.status, 1) << replayed.out << replayed.err;
}

INSTANTIATE_TEST_SUITE_P(Flaws, BrokenPipeline,
                         testing::Values(Flaw{"determinism", merging, "loaded-at", "clock-column"},
                                         Flaw{"replay", merging, "no-guard", "old-overwrites-new"},
                                         Flaw{"replay", appending, "always-notifies", "repeated-side-effect"},
                                         Flaw{"atomicity", merging, "split-commit", "partial-state"},
                                         Flaw{"recovery", merging, "lock-folder", "stale-lock"},
                                         Flaw{"watermark", merging, "early-mark", "watermark-ahead"},
                                         Flaw{"watermark", merging, "rewinds", "watermark-rewinds"},
                                         Flaw{"raw-damage", merging, "missing-is-empty", "damage-accepted"},
                                         Flaw{"raw-damage", appending, "folder-scan", "damage-accepted"},
                                         Flaw{"id-reuse", merging, "no-ledger", "reuse-ignored"},
                                         Flaw{"late-batch", merging, "no-guard", "old-overwrites-new"},
                                         Flaw{"sequences", merging, "no-guard", "old-overwrites-new"},
                                         Flaw{"clock", merging, "local-time", "time-zone"},
                                         Flaw{"interrupt", merging, "term-is-fine", "false-success"},
                                         Flaw{"io-error", merging, "ignores-errors", "false-success"},
                                         Flaw{"side-effect", appending, "unpublishes", "doubled-rows"},
                                         Flaw{"overlap", appending, "checks-early", "race"},
                                         Flaw{"attempts", appending, "manifest-in-place", "unsafe-attempt"},
                                         Flaw{"attempts", appending, "writes-after", "unsafe-attempt"},
                                         Flaw{"attempts", appending, "reuses-attempt", "unsafe-attempt"},
                                         Flaw{"power-loss", merging, "no-sync", "not-durable"}),
                         [](const auto& each) {
                           return replace_all(each.param.check + "_" + each.param.name, "-", "_");
                         });

TEST(IoError, ARunThatTriesAgainByItselfHasDoubledRowsAndIsNoFalseSuccess) {
  const Project project;
  project.write("task.sh",
                "sqlite3 app.db 'insert into t select 1 where not exists (select 1 from done)' && touch receipt &&\n"
                "  sqlite3 app.db 'insert or ignore into done values (1)'\n");
  const Checked checked = project.run_config(
      "setup: sqlite3 app.db 'create table t(x); create table done(x primary key)'\n"
      "run: sh task.sh || sh task.sh\ntargets: [{sqlite: app.db}]",
      "--only io-error");
  ASSERT_EQ(checked.status, 1) << checked.out;
  for (const Finding& finding : checked.check("io-error").findings) EXPECT_EQ(finding.cause, "doubled-rows");
}

TEST(Clock, AWindowFromTodayIsCaughtAWeekLater) {
  std::string config = replace_all(merging("by-today"), "first.csv}", "first.csv, at: 2026-03-01T23:00:00Z}");
  config = replace_all(config, "second.csv}", "second.csv, at: 2026-03-02T23:00:00Z}");
  const Checked checked = Project().run_config(config, "--only determinism,clock");
  EXPECT_EQ(checked.check("determinism").status, Status::Pass);
  EXPECT_EQ(checked.finding("clock").cause, "clock-dependence");
}

TEST(Determinism, AVolatileColumnIsNamedAndThenMaskedInOtherChecks) {
  const Checked checked = Project().run_config(merging("loaded-at"), "--only determinism,recovery");
  EXPECT_THAT(checked.finding("determinism").columns, ElementsAre("note"));
  EXPECT_EQ(checked.check("recovery").status, Status::Pass);
  EXPECT_THAT(checked.check("recovery").notes, testing::Contains(HasSubstr("orders.note")));
}

TEST(Determinism, AnIgnoredColumnIsLeftInPeace) {
  expect_passes(Project().run_config(merging("loaded-at"), "--only determinism --ignore orders.note"), "determinism");
}

TEST(Promises, AWaiverKeepsTheFindingButNotTheFailure) {
  const Checked checked = Project().run_config(merging("split-commit", "waive: {atomicity: nobody reads meanwhile}"),
                                               "--only atomicity,sequences --cases 3");
  EXPECT_EQ(checked.status, 0) << checked.out;
  EXPECT_EQ(checked.check("atomicity").status, Status::Waived);
  EXPECT_EQ(checked.finding("atomicity").cause, "partial-state");
}

TEST(Promises, PerTargetAtomicityAllowsACommitForEachTargetAlone) {
  const auto status = [](const std::string& sql) {
    const Project project;
    project.write("job.sh", "set -e; sqlite3 shop.db '" + sql + "'; seq 2 > .next; mv .next out.csv");
    return project
        .run_config("run: sh job.sh\ntargets: [{sqlite: shop.db}, {files: out.csv}]\npromises: {atomic: per-target}",
                    "--only atomicity")
        .status;
  };
  const std::string tables =
      "create table if not exists a as select 1 as n; create table if not exists b as select 2 as n;";
  EXPECT_EQ(status("begin; " + tables + " commit"), 0);
  EXPECT_EQ(status(tables), 1);
}

TEST(Promises, PerTableAtomicityAllowsACommitForEachTable) {
  expect_passes(Project().run_config(merging("split-commit", "promises: {atomic: per-table}"), "--only atomicity"),
                "atomicity");
}

TEST(Promises, ALateBatchThatIsAppliedBreaksAPromiseToRejectIt) {
  const Checked checked = Project().run_config(merging("none", "promises: {on_late: reject}"), "--only late-batch");
  EXPECT_EQ(checked.finding("late-batch").cause, "late-against-promise");
}

TEST(Sequences, TheSameSeedShrinksToTheSameTwoOrThreeSteps) {
  const auto saved_case = [] {
    const Project project;
    const Checked checked = project.run_config(merging("no-guard"), "--only sequences --seed 5");
    EXPECT_LE(checked.finding("sequences").steps.size(), 3U);
    return project.read("rerunproof-out/" + checked.finding("sequences").case_file);
  };
  EXPECT_EQ(saved_case(), saved_case());
}

}  // namespace
}  // namespace rerunproof::test
