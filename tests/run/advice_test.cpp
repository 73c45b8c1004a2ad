#include "model/text.h"
#include "tests/run/project.h"

namespace rerunproof::test {
namespace {
using namespace testing;

constexpr const char* kUpsert = "sqlite3 -bail app.db 'insert or ignore into t values (1), (2)'\n";

Checked advised_on(const Project& project, const std::string& script, const std::string& options = "--only recovery",
                   const std::string& more = "") {
  project.write("job.sh", "set -e\n" + script);
  return project.run_config(
      "setup: mkdir pending claimed; sqlite3 app.db 'create table t (id primary key); create table log (id)'\n"
      "run: sh job.sh {batch}\ntargets: [{sqlite: app.db}]\n" +
          more,
      options);
}

TEST(CleanUp, SparesTheOnlyCopyOfTheBatch) {
  const Checked checked = advised_on(Project(), std::string(R"(
    [ -e cursor ] || { mkdir -p pending/package; touch pending/package/rows cursor; }
    [ -e pending/package/rows ] || exit 0
    mkdir claimed/package
  )") + kUpsert + "rm -r pending/package claimed/package");
  EXPECT_THAT(checked.finding("recovery").clean_up, ElementsAre("claimed/package"));
  EXPECT_THAT(checked.out, HasSubstr("Not before cleaning up."));
}

TEST(CleanUp, IsNotAdvisedIfItDoesHarmAfterAnotherKill) {
  // Removing the lock heals a kill before the insert, and doubles the rows after it.
  const Checked checked = advised_on(
      Project(),
      "[ ! -e done ] || exit 0; mkdir run.lock; sqlite3 app.db 'insert into log values (1)'; mv run.lock done");
  EXPECT_EQ(checked.finding("recovery").cause, "stale-lock");
  EXPECT_THAT(checked.finding("recovery").clean_up, IsEmpty());
  EXPECT_THAT(checked.out, AllOf(HasSubstr("No safe clean-up was found"), Not(HasSubstr("Remove:"))));
}

TEST(CleanUp, CoversEveryLockOfEveryBatch) {
  const Checked checked =
      advised_on(Project(), std::string("mkdir a.lock; mkdir day-$1.lock\n") + kUpsert + "rmdir a.lock day-$1.lock",
                 "--only recovery", "batches: [{id: 2026-03-01}, {id: 2026-03-02}]");
  EXPECT_THAT(checked.finding("recovery").clean_up, UnorderedElementsAre("a.lock", "day-*.lock")) << checked.out;
}

TEST(CleanUp, NeverGivesAPatternThatMatchesPublishedFiles) {
  const auto clean_up_with = [](const std::string& suffix) {
    const Project project;
    project.write("job.sh",
                  "set -e; mkdir -p lake; [ ! -e lake/part-20260301.csv ] || exit 0\nname=lake/part-$(date +%s%N)" +
                      suffix + "\nprintf 'id\\n1\\n' >.part; mv .part $name; mv $name lake/part-20260301.csv");
    return project.run_config("run: sh job.sh\ntargets: [{files: lake}]", "--only recovery")
        .finding("recovery")
        .clean_up;
  };
  EXPECT_THAT(clean_up_with("-tmp.csv"), ElementsAre("lake/part-*-tmp.csv"));
  EXPECT_THAT(clean_up_with(".csv"), IsEmpty());
}

TEST(Reruns, OfAFirstRunAndOfAReplayAreToldApart) {
  const Checked checked = advised_on(Project(), std::string(R"sh(
    [ "$(sqlite3 app.db 'select count(*) from t')" = 0 ] || exit 0
    sqlite3 app.db 'insert into log values (1)'
  )sh") + kUpsert,
                                     "--only replay,recovery");
  EXPECT_TRUE(checked.finding("recovery").after_first_run);
  EXPECT_THAT(checked.out, AllOf(HasSubstr("before this one died, a rerun can leave extra rows in log."),
                                 HasSubstr("had finished the batch, a rerun was harmless")));
  const auto is_doubled = [](const Stretch& stretch) {
    return stretch.retry == Healing::Wrong && stretch.retried_rows.at("log") == 2;
  };
  EXPECT_TRUE(std::ranges::any_of(checked.report.timelines.at(0).stretches, is_doubled));
}

TEST(Gate, KnowsALeftoverTableByAnyNameAndRefusesALooserConfig) {
  const Project project;
  const std::string script =
      std::string("name=stage_$(date +%s%N); sqlite3 app.db \"create table $name as select 1\"\n") + kUpsert +
      "sqlite3 app.db \"drop table $name\"";
  EXPECT_EQ(advised_on(project, script).finding("recovery").key, "doubled-rows:stage_*");
  project.shell("mv rerunproof-out old");
  const std::string options = "--only recovery --baseline old/report.json";
  EXPECT_EQ(advised_on(project, script, options).status, 0);
  const Checked looser = advised_on(project, script, options, "tolerance: {t.id: 0.5}");
  EXPECT_EQ(looser.status, 1);
  EXPECT_THAT(looser.out, HasSubstr("`tolerance` for t.id rose from 0 to 0.5"));
}

TEST(Redaction, KeepsSampleValuesOutOfSavedCases) {
  const Project project;
  project.write("in.csv", "id,name\n1,SECRET\n2,SECRET\n");
  project.write("job.sh", R"sh(sqlite3 app.db "create table if not exists t (id primary key, name)" \
  ".import --csv --schema temp $1 new" "delete from t" "insert or replace into t select id, name from new")sh");
  project.write("rerunproof.yaml",
                "run: sh job.sh {input}\ntargets: [{sqlite: app.db}]\nbatches: [{id: a, input: in.csv}]\nrecords: "
                "{key: [id]}");
  const std::string options = "--only rebatch --depth light";
  const Checked redacted = project.run(options + " --redact");
  ASSERT_EQ(redacted.status, 1) << redacted.out << redacted.err;
  EXPECT_EQ(project.shell("grep -rl SECRET rerunproof-out").out, "");
  EXPECT_THAT(redacted.out, AllOf(HasSubstr("was not saved, since it holds values"), Not(HasSubstr("Replay:"))));

  EXPECT_EQ(project.run(options).report.working_folder, project.path().string());
  EXPECT_THAT(project.shell("rerunproof merge rerunproof-out/report.json --redact --out merged; ls merged").out,
              AllOf(HasSubstr("was not saved"), Not(HasSubstr("\ncases\n"))));
  EXPECT_THAT(project.run(options + " --redact").notes(), HasSubstr("from the samples in cases/rebatch-1.json"));
}

}  // namespace
}  // namespace rerunproof::test
