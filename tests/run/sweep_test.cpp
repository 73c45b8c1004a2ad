// The sweep reads kills from one recorded run. It must agree with real kills, and know when it cannot.
#include "model/text.h"
#include "tests/run/project.h"
#include "tests/support/optional_tool.h"

namespace rerunproof::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// For each point of each run, what a reader saw and how the retry ended.
std::vector<std::string> outcomes_of(const Report& report) {
  std::vector<std::string> outcomes;
  for (const Timeline& timeline : report.timelines) {
    for (const Stretch& stretch : timeline.stretches) {
      const std::string outcome =
          std::to_string(static_cast<int>(stretch.seen)) + std::to_string(static_cast<int>(stretch.retry));
      outcomes.insert(outcomes.end(), stretch.last - stretch.first + 1, timeline.run + ": " + outcome);
    }
  }
  return outcomes;
}

class SweepAgrees : public testing::TestWithParam<std::string> {};

TEST_P(SweepAgrees, WithARealKillAtEveryPoint) {
  const std::string arguments = "--only atomicity,recovery";
  const Checked swept = Project().run_config(merging(GetParam()), arguments);
  const Checked killed = Project().run_config(merging(GetParam()), arguments + " --exhaustive");
  EXPECT_EQ(swept.status, killed.status) << swept.out << killed.out;
  EXPECT_GT(killed.report.coverage.pipeline_runs, killed.report.coverage.points);
  EXPECT_EQ(outcomes_of(swept.report), outcomes_of(killed.report));
}

INSTANTIATE_TEST_SUITE_P(Pipelines, SweepAgrees,
                         testing::Values("none", "wal", "split-commit", "lock-folder", "drops-journal",
                                         "copies-database"),
                         [](const auto& each) { return replace_all(each.param, "-", "_"); });

TEST(Sweep, CostsFewerRunsThanThereArePoints) {
  const Checked checked = Project().run_config(merging("none"), "--only atomicity,recovery");
  EXPECT_LT(checked.report.coverage.pipeline_runs * 2, checked.report.coverage.points);
  EXPECT_THAT(checked.notes(), Not(HasSubstr("real")));
}

TEST(Sweep, ARetryThatDeletesTheJournalIsMadeAtEachPointAndIsCaught) {
  const Checked checked = Project().run_config(appending("drops-journal"), "--only atomicity,recovery");
  EXPECT_EQ(checked.check("atomicity").status, Status::Pass);
  EXPECT_EQ(checked.check("recovery").status, Status::Fail);
  EXPECT_THAT(checked.notes(), HasSubstr("warehouse.db-journal"));
}

TEST(Sweep, StateKeptThroughASharedMappingIsSeen) {
  const Project project;
  project.write("flag", "0");
  project.write("load.py", R"(import mmap, sqlite3, sys
with open("flag", "r+b") as file, mmap.mmap(file.fileno(), 1) as busy:
    if busy[:] == b"1":
        sys.exit("another run is busy")
    busy[:] = b"1"
    sqlite3.connect("app.db").executescript("create table if not exists t as select 1")
    busy[:] = b"0"
)");
  const Checked checked = project.run("--only recovery --target app.db -- python3 -S load.py");
  EXPECT_EQ(checked.finding("recovery").cause, "stuck");
}

TEST(Sweep, PointsAreFoundAgainThoughFilesHaveRandomNames) {
  const Project project;
  project.write("swap.sh",
                "set -e; new=$(mktemp ./new.XXXXXXXX); sqlite3 $new 'create table t as select 1'; mv $new app.db");
  const Checked checked = project.run("--exhaustive --only atomicity --target app.db -- sh swap.sh");
  EXPECT_EQ(checked.status, 0) << checked.out;
  EXPECT_GT(checked.report.coverage.points_covered, 10U);
}

TEST(Sweep, APointIsFoundAgainThoughARandomNameNowAndThenEndsInAWord) {
  const Scratch counts;
  const Project project;
  project.write("swap.sh", R"sh(set -e
    mkdir "$COUNTS/$(ls "$COUNTS" | wc -l)"; n=$(ls "$COUNTS" | wc -l)
    new=new.X$n; if [ $n -gt 10 ] && [ $((n % 3)) = 0 ]; then new=new.x$(echo $n | tr 0-9 a-j); fi
    sqlite3 $new 'create table t as select 1'; mv $new app.db)sh");
  const std::string folder = counts.path().string();
  const Checked checked = project.run_config(
      "run: sh swap.sh\ntargets: [{sqlite: app.db}]\nenv: {COUNTS: " + folder + "}\npassthrough: [" + folder + "]",
      "--exhaustive --only atomicity --jobs 1");
  EXPECT_EQ(checked.status, 0) << checked.out;
  EXPECT_EQ(checked.report.coverage.points_covered, checked.report.coverage.points);
}

TEST(Sweep, ACommitAcrossAttachedDatabasesIsAtomic) {
  const Project project;
  project.write("load.sql",
                "attach 'b.db' as b; begin; create table if not exists t as select 1;"
                "create table if not exists b.t as select 2; commit;");
  const Checked checked = project.run_config(
      "setup: sqlite3 a.db vacuum && sqlite3 b.db vacuum\nrun: sqlite3 -bail a.db < load.sql\n"
      "targets: [{sqlite: a.db}, {sqlite: b.db}]",
      "--only atomicity,recovery");
  EXPECT_EQ(checked.status, 0) << checked.out;
}

TEST(Sharing, DatabasesThatDifferOnlyInTheirBytesShareTheirRuns) {
  const std::string config =
      "run: sqlite3 app.db 'drop table if exists t; create table t as select 1'\ntargets: [{sqlite: app.db}]";
  const Checked shared = Project().run_config(config, "--only replay");
  const Checked unshared = Project().run_config(config, "--only replay --exhaustive");
  EXPECT_EQ(shared.status, 0) << shared.out;
  EXPECT_EQ(shared.report.coverage.pipeline_runs + 1, unshared.report.coverage.pipeline_runs);
}

// The first replay leaves the same rows, and only the second shows the flaw.
TEST(Sharing, RowsThatAreNumberedOrOrderedOtherwiseShareNothing) {
  for (const char* script :
       {"create table if not exists t (key text primary key); replace into t values ('a'); delete from t where rowid > "
        "2",
        "create table if not exists t as select 'a' as key union all select 'b' union all select 'c';"
        "update t set key = char(97 + (unicode(key) - 96) % 3); delete from t where rowid = 1 and key = 'a'"}) {
    const Project project;
    project.write("load.sql", script);
    const Checked checked =
        project.run_config("run: sqlite3 -bail app.db < load.sql\ntargets: [{sqlite: app.db}]", "--only replay");
    EXPECT_EQ(checked.finding("replay").cause, "lost-rows") << script;
    EXPECT_EQ(checked.finding("replay").steps.size(), 3U) << script;
  }
}

TEST(Sweep, ABudgetThatRunsOutIsNeverAPass) {
  const Checked checked = Project().run_config(merging("none"), "--budget 1ms");
  EXPECT_EQ(checked.status, 3) << checked.out;
  EXPECT_TRUE(checked.report.coverage.cut_short);
  EXPECT_THAT(checked.check("recovery").reason.value_or(""), HasSubstr("budget"));
}

class SqliteUtils : public testing::Test {
 protected:
  void SetUp() override {
    NEEDS_TOOL(project_.shell("command -v sqlite-utils").status == 0, "sqlite-utils is not installed");
    std::string rows;
    for (int id = 1; id <= 250; ++id) rows += "{\"id\": " + std::to_string(id) + ", \"cents\": 5}\n";
    project_.write("rows.jsonl", rows);
  }

  Project project_;
};

TEST_F(SqliteUtils, InsertWithNoKeyFailsReplayAndNamesTheExtraRows) {
  const Checked checked =
      project_.run("--only replay --target app.db -- sqlite-utils insert app.db orders rows.jsonl --nl");
  const Finding& finding = checked.finding("replay");
  EXPECT_EQ(finding.relation, "orders");
  EXPECT_EQ(finding.diff.extra, 250U);
  EXPECT_FALSE(std::filesystem::exists(project_ / "app.db"));
  EXPECT_EQ(project_.shell("cd / && rerunproof replay \"$OLDPWD/rerunproof-out/" + finding.case_file + "\"").status, 1);
}

TEST_F(SqliteUtils, UpsertHealsButIsNotAtomic) {
  const Checked checked = project_.run(
      "--only replay,atomicity,recovery --target app.db -- sqlite-utils upsert app.db orders rows.jsonl --nl --pk id");
  EXPECT_EQ(checked.check("replay").status, Status::Pass);
  EXPECT_EQ(checked.check("recovery").status, Status::Pass);
  EXPECT_EQ(checked.finding("atomicity").diff.missing, 150U);
}

TEST(Sweep, RetriesASampleOfALoopsLikeStatesAndTheOneThatIsUnlikeThem) {
  const auto checked_with = [](const std::string& in_round_23) {
    const Project project;
    std::string script = "create table if not exists t(id primary key);\n";
    for (int round = 1; round <= 60; ++round)
      script += "insert or ignore into t values (" + std::to_string(round) + ");\n" + (round == 23 ? in_round_23 : "");
    project.write("load.sql", "pragma synchronous = off;\n" + script);
    return project.run_config("run: sqlite3 -bail app.db < load.sql\ntargets: [{sqlite: app.db}]",
                              "--only recovery --depth light --fail-fast");
  };
  const Checked sound = checked_with("");
  EXPECT_EQ(sound.status, 0) << sound.out;
  EXPECT_LT(sound.report.coverage.pipeline_runs, 45U);
  EXPECT_THAT(sound.check("recovery").untried, testing::Contains(HasSubstr("like states")));
  EXPECT_EQ(checked_with("create table aside(id);\ndrop table aside;\n").finding("recovery").cause, "stuck");
}

}  // namespace
}  // namespace rerunproof::test
