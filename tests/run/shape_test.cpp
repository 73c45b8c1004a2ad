// A retry or a replay must leave all that a reader gets, and a finding names all that differs.
#include "tests/run/project.h"

namespace rerunproof::test {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

Checked run_script(const std::string& script, const std::string& config, const std::string& checks) {
  const Project project;
  project.write("task.sh", "set -e\n" + script + "\n");
  return project.run_config("run: sh task.sh\n" + config, "--jobs 1 --only " + checks);
}

constexpr const char* kIndexed =
    "setup: sqlite3 app.db 'create table t(id); create unique index by_id on t(id)'\ntargets: [{sqlite: app.db}]\n";

TEST(Shape, AnIndexThatAKillLosesForGoodFailsRecoveryButNotAtomicity) {
  const Checked checked = run_script(
      "had=$(sqlite3 app.db \"select sql from sqlite_master where name = 'by_id'\")\n"
      "sqlite3 app.db 'pragma synchronous = off; drop index if exists by_id;\n"
      "  begin; delete from t; insert into t values (1); commit' \"$had;\"",
      kIndexed, "atomicity,recovery");
  EXPECT_EQ(checked.check("atomicity").status, Status::Pass) << checked.out;
  EXPECT_EQ(checked.finding("recovery").key, "wrong-shape:t");
  EXPECT_THAT(checked.finding("recovery").summary, testing::ContainsRegex("t lacks .*\\(id\\)"));
}

TEST(Shape, AnIndexThatEveryRunPutsBackPasses) {
  const Checked checked = run_script(
      "sqlite3 app.db 'pragma synchronous = off; drop index if exists by_id;\n"
      "  begin; delete from t; insert into t values (1); commit; create unique index by_id on t(id)'",
      kIndexed, "replay,recovery");
  EXPECT_EQ(checked.status, 0) << checked.out;
}

TEST(Shape, WhatAPlainReplayChangesTooIsNotBlamedOnTwoKills) {
  const Project project;
  project.write("job.sh", R"sh(set -e
    sqlite3 app.db 'create table if not exists t as select 1'
    echo "total,$(($(cut -d, -f2 total.csv || echo 0) + 1))" > total.new; mv total.new total.csv)sh");
  const Checked checked =
      project.run("--only replay,recovery --exhaustive --target app.db --target total.csv -- sh job.sh");
  EXPECT_EQ(checked.finding("replay").cause, "wrong-shape");
  EXPECT_EQ(checked.check("recovery").status, Status::Pass) << checked.out;
}

TEST(Shape, AMarkerWhoseFailureIsSwallowedFailsIoError) {
  const Checked checked =
      run_script("mkdir -p out; printf 'id\\n1\\n' > out/.part; mv out/.part out/part.csv; touch out/_SUCCESS || true",
                 "targets: [{files: out/}]\n", "io-error");
  EXPECT_EQ(checked.finding("io-error").cause, "wrong-shape") << checked.out;
  EXPECT_THAT(checked.finding("io-error").summary, HasSubstr("_SUCCESS"));
}

TEST(Shape, AViewThatDiffersBetweenCleanRunsIsNoAlarm) {
  const Checked checked = run_script(
      "sqlite3 app.db \"begin; insert or ignore into t values (1); drop view if exists v;\n"
      "  create view v as select id, $(date +%s%N) as made from t; commit\"",
      kIndexed, "determinism,replay");
  EXPECT_EQ(checked.status, 0) << checked.out;
  EXPECT_THAT(checked.notes(), HasSubstr("The shape of v differs between two clean runs"));
}

TEST(Surrogate, AReplayMayNotRenumberARowUnlessTheIdIsIgnored) {
  const std::string table =
      "setup: sqlite3 app.db 'create table t(id integer primary key autoincrement, name unique)'\n"
      "targets: [{sqlite: app.db}]\n";
  const std::string replacing = "sqlite3 app.db \"insert or replace into t(name) values ('a')\"";
  const Checked renumbered = run_script(replacing, table + "volatile: {t.id: surrogate}", "replay");
  EXPECT_EQ(renumbered.finding("replay").key, "changed-rows:t") << renumbered.out;
  EXPECT_THAT(renumbered.finding("replay").columns, ElementsAre("id"));
  EXPECT_EQ(run_script(replacing, table + "ignore: {t.id: nobody keeps it}", "replay").status, 0);
}

TEST(Volatile, AColumnThatVariesIsStillComparedAsNullOrNot) {
  const Checked checked = run_script(
      "sqlite3 app.db \"insert or ignore into t values (1, null), (2, datetime('now'));\n"
      "  update t set closed = datetime('now') where id = 1 and changes() = 0\"",
      "setup: sqlite3 app.db 'create table t(id primary key, closed)'\ntargets: [{sqlite: app.db}]", "replay");
  EXPECT_THAT(checked.finding("replay").columns, ElementsAre("closed")) << checked.out;
  EXPECT_THAT(checked.report.masks, ElementsAre(Field(&Mask::compared_as, Volatility::Clock)));
}

TEST(Volatile, AColumnThatIsNullByChanceIsLeftOut) {
  const Checked checked = run_script(
      "sqlite3 app.db 'create table if not exists t(id primary key, luck); insert or replace into t\n"
      "  select value, iif(random() % 2, random(), null) from generate_series(1, 100)'",
      "targets: [{sqlite: app.db}]", "replay");
  EXPECT_EQ(checked.status, 0) << checked.out;
  EXPECT_THAT(checked.report.masks, ElementsAre(Field(&Mask::compared_as, std::nullopt)));
}

TEST(Finding, CoversEveryRelationThatDiffers) {
  const auto finding = [](const std::string& key) {
    return run_script("sqlite3 app.db 'insert into audit values (1), (2), (3); insert or ignore into paid values (7)'",
                      "setup: sqlite3 app.db 'create table audit(note); create table paid(id " + key +
                          ")'\ntargets: [{sqlite: app.db}]",
                      "replay")
        .finding("replay");
  };
  EXPECT_THAT(finding("primary key").others, testing::Optional(IsEmpty()));
  const Finding both = finding("");
  EXPECT_EQ(both.key, "doubled-rows:audit");
  EXPECT_THAT(both.summary, HasSubstr("paid has 1 extra row"));
  ASSERT_THAT(both.others, testing::Optional(ElementsAre(Field(&RelationDiff::relation, "paid"))));
  EXPECT_EQ(both.others->front().diff.doubled, 1U);
}

TEST(Finding, NamesARelationThatDiffersOnlyInAnotherOfItsScenarios) {
  const Checked checked = run_script(
      "sqlite3 app.db 'pragma synchronous = off; insert into audit values (1), (2); insert into paid values (7)'",
      "setup: sqlite3 app.db 'create table audit(note); create table paid(id)'\ntargets: [{sqlite: app.db}]",
      "recovery");
  const Finding& finding = checked.finding("recovery");
  EXPECT_THAT(finding.summary, testing::Not(HasSubstr("paid")));
  EXPECT_THAT(finding.others, testing::Optional(ElementsAre(Field(&RelationDiff::relation, "paid")))) << checked.out;
}

TEST(BlindSpot, ATargetThatNeverHasARowIsDoubtUnderStrictUntilItIsAccepted) {
  const std::string script = "sqlite3 app.db 'create table if not exists t as select 1'";
  const std::string config = "strict: true\ntargets: [{sqlite: app.db}, {sqlite: misspelt.db}]\n";
  const Checked doubted = run_script(script, config, "replay");
  EXPECT_EQ(doubted.status, 3) << doubted.out;
  EXPECT_THAT(doubted.report.blind_spots, ElementsAre(Field(&BlindSpot::name, "misspelt.db")));
  const Checked accepted = run_script(script, config + "blind_spots: {'miss*': not yet, gone: old}", "replay");
  EXPECT_EQ(accepted.status, 0) << accepted.out;
  EXPECT_THAT(accepted.report.blind_spots, ElementsAre(Field(&BlindSpot::reason, "not yet")));
  EXPECT_THAT(accepted.notes(), HasSubstr("`blind_spots` lists gone"));
}

}  // namespace
}  // namespace rerunproof::test
