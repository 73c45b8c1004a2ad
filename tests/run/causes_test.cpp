// A finding leads with what went wrong first, and advises only what the history shows.
#include "model/text.h"
#include "tests/run/project.h"

namespace rerunproof::test {
namespace {
using testing::AllOf;
using testing::HasSubstr;
using testing::SizeIs;

constexpr const char* kSqlJob = "run: sqlite3 -bail shop.db < job.sql\ntargets: [{sqlite: shop.db}]\n";
constexpr const char* kSales =
    "create table if not exists sales (id, cents);\ninsert into sales values (1, 100), (2, 250);\n";

Checked check_sql(const Project& project, const std::string& sql, const std::string& options,
                  const std::string& more = "") {
  project.write("job.sql", sql);
  return project.run_config(kSqlJob + more, options);
}

std::string shares_of(const std::string& table, const std::string& columns = "id, part, cents / 3") {
  return "drop table if exists " + table + ";\ncreate table " + table + " as select " + columns +
         " from sales, (select 1 as part union select 2 union select 3);\n";
}

TEST(Causes, AStatementWithNoSemicolonEndsWithItsShellText) {
  const std::string insert = "insert into t\nvalues (1)";
  for (const std::string& rest : {"'" + insert + "'\ntrue\n", "<<SQL\n" + insert + "\nSQL\ntrue\n"}) {
    const Project project;
    project.write("job.sh", "sqlite3 app.db 'create table if not exists t (id)'\nsqlite3 app.db " + rest);
    EXPECT_EQ(project.run("--only replay --target app.db -- sh job.sh").finding("replay").statement,
              "insert into t values (1)");
  }
}

TEST(Causes, AFindingLeadsWithTheTableThatTheOthersAreBuiltFrom) {
  const Project project;
  const Checked checked = check_sql(project, kSales + shares_of("shares"), "--only replay");
  const Finding& finding = checked.finding("replay");
  EXPECT_EQ(finding.key, "doubled-rows:sales");
  EXPECT_EQ(finding.file + ":" + std::to_string(finding.line), "job.sql:2");
  EXPECT_EQ(finding.statement, "insert into sales values (1, 100), (2, 250)");
  EXPECT_THAT(finding.fix, HasSubstr("only inserts"));
  EXPECT_FALSE(finding.step_failed);
  ASSERT_THAT(*finding.others, SizeIs(1));
  EXPECT_TRUE(finding.others->front().inherits);
  EXPECT_THAT(project.run("--only replay", "GITHUB_ACTIONS=true").out, HasSubstr("::error file=job.sql,line=2,"));

  // The first release led with the largest relation, and listed no others.
  std::string old = replace_all(project.read("rerunproof-out/report.json"), R"("others")", R"("unknown")");
  old = replace_all(replace_all(old, "doubled-rows:sales", "doubled-rows:shares"), R"("sales")", R"("shares")");
  project.write("old.json", old);
  EXPECT_EQ(project.run("--only replay --baseline old.json").status, 0);
}

TEST(Causes, WithNoSqlAFindingLeadsWithWhatWasCommittedFirst) {
  const auto lead = [](const std::string& first, const std::string& second) {
    const Project project;
    project.write("job.sh",
                  "mkdir -p out; few() { echo '{\"n\": 1}' >> out/few.jsonl; }\n"
                  "many() { printf '{\"n\": %s}\\n' 1 2 3 >> out/many.jsonl; }\n" +
                      first + "; " + second);
    return project.run("--only replay --target out/few.jsonl --target out/many.jsonl -- sh job.sh").finding("replay");
  };
  const Finding small = lead("few", "many");
  EXPECT_THAT(small.relation, HasSubstr("few"));
  EXPECT_THAT(small.largest_key, HasSubstr("many"));
  EXPECT_THAT(lead("many", "few").relation, HasSubstr("many"));
}

TEST(Causes, OnlyATableThatIsBuiltAnewIsExcusedByAKnownFinding) {
  const Project project;
  check_sql(project, kSales + shares_of("shares"), "--only replay");
  project.write("known.json", project.read("rerunproof-out/report.json"));
  const std::string options = "--only replay --baseline known.json";
  EXPECT_EQ(check_sql(project, kSales + shares_of("shares", "id, part, cents") + shares_of("more"), options).status, 0);
  const std::string appended = "create table if not exists copies (id);\ninsert into copies select id from sales;\n";
  EXPECT_EQ(check_sql(project, kSales + shares_of("shares") + appended, options).status, 1);
}

TEST(Causes, AMissingTransactionIsOneFinding) {
  const Checked checked = check_sql(
      Project(), "drop table if exists sales;" + (kSales + shares_of("a")) + shares_of("b"), "--only atomicity");
  ASSERT_THAT(checked.check("atomicity").findings, SizeIs(1));
  EXPECT_THAT(checked.finding("atomicity").steps.back(),
              AllOf(HasSubstr("kill it after it committed"), HasSubstr(": just before")));
}

TEST(Causes, AnUpsertIsNeverToldToUpsert) {
  const auto fix = [](const std::string& columns, const std::string& insert) {
    return check_sql(Project(), "create table if not exists t (" + columns + ");\n" + insert, "--only replay")
        .finding("replay")
        .fix;
  };
  EXPECT_THAT(fix("code unique, n", "insert into t (n) values (1) on conflict do nothing;"), HasSubstr("code is NULL"));
  EXPECT_THAT(fix("n", "insert or replace into t values (1);"), HasSubstr("no primary or unique key"));
  EXPECT_EQ(fix("n", "insert into t select 1 where not exists (select 1 from t where n = 2);"), "");
  EXPECT_THAT(fix("id primary key, n", "insert into t values (1, 1) on conflict do update set n = n + 1;"),
              HasSubstr("adds to n"));
}

TEST(Causes, ATornStateFileIsToBeRenamedIntoPlace) {
  const Project project;
  project.write("job.sh", R"(set -e
    test ! -e cursor.json || grep -q done cursor.json
    sqlite3 shop.db 'create table if not exists t as select 1 as id'
    echo done > cursor.json)");
  const Checked checked = project.run("--only recovery --target shop.db -- sh job.sh");
  EXPECT_THAT(checked.finding("recovery").fix, HasSubstr("left cursor.json half written"));
  EXPECT_TRUE(checked.finding("recovery").step_failed);
}

TEST(Causes, ARebuildIsAdvisedOnlyIfItMends) {
  const auto answer = [](const std::string& rebuild) {
    return check_sql(Project(), kSales, "--only replay", "rebuild: " + rebuild).out;
  };
  EXPECT_THAT(answer("rm shop.db; sqlite3 shop.db < job.sql"), HasSubstr("Run the config's `rebuild`"));
  EXPECT_THAT(answer("sqlite3 shop.db < job.sql"), HasSubstr("a backup"));
}

}  // namespace
}  // namespace rerunproof::test
