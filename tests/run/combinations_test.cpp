// Flaws that show only when a fault meets another workload or continuation, and sound jobs that look like them.
#include "model/text.h"
#include "tests/run/project.h"

namespace rerunproof::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

// `script` gets the batch's number and its file. It is broken if $FLAW is set.
Checked check_script(const std::string& script, const std::string& config, const std::string& arguments, bool flawed) {
  const Project project;
  project.write("1.csv", "id,n\n1,10\n2,20\n");
  project.write("2.csv", "id,n\n3,30\n4,40\n");
  project.write("load.sh", script);
  const Checked checked = project.run_config(
      "run: [bash, load.sh, '{batch}', '{input}']\nsetup: mkdir out state\n"
      "batches: [{id: 1, input: 1.csv}, {id: 2, input: 2.csv}]\n" +
          std::string(flawed ? "env: {FLAW: flawed}\n" : "") + config,
      "--depth full " + arguments);
  for (const CheckResult& check : checked.report.checks) {
    if (check.status != Status::Fail) continue;
    EXPECT_EQ(project.shell(check.findings.at(0).replay).status, 1) << check.id;
  }
  return checked;
}

struct Twins {
  const char* name;
  const char* check;
  const char* step;  // Of the finding.
  const char* config;
  const char* script;
};

class CombinedFault : public testing::TestWithParam<Twins> {};

TEST_P(CombinedFault, IsCaughtInTheBrokenTwinAlone) {
  const Twins& twins = GetParam();
  const std::string config = "targets: [{files: out/}]\n" + std::string(twins.config);
  const std::string only = "--only recovery," + std::string(twins.check);
  const Checked broken = check_script(twins.script, config, only, true);
  ASSERT_EQ(broken.check(twins.check).status, Status::Fail) << broken.out;
  EXPECT_THAT(broken.finding(twins.check).steps, Contains(HasSubstr(twins.step)));
  const Checked sound = check_script(twins.script, config, only, false);
  EXPECT_EQ(sound.status, 0) << sound.out;
}

INSTANTIATE_TEST_SUITE_P(
    Each, CombinedFault,
    testing::Values(Twins{"IgnoredWriteAndNextBatch", "io-error", "Run batch 2", "promises: {order: arrival}", R"sh(
[ "$1" = 1 ] || read -r last < state/1
echo 5 > state/.t || [ -n "$FLAW" ] || exit 1
mv state/.t "state/$1" && env printf 'n\n%s\n' $((last + $1)) > out/.t && mv out/.t "out/$1.csv")sh"},
                    Twins{"RetryHidesPublishedRows", "atomicity", "Retry batch 1, and kill", "", R"sh(set -e
if [ -n "$FLAW" ] && [ -e state/dirty ] && [ -e state/1.csv ]; then
  rm -f out/1.csv; cp state/1.csv out/.t; mv out/.t out/1.csv
fi
: > state/dirty
cp "$2" out/.t; mv out/.t "out/$1.csv"; cp "$2" state/.t; mv state/.t "state/$1.csv"; rm state/dirty)sh"},
                    Twins{"SignalInALateBatch", "interrupt", "Run batch 1, and", "", R"sh(set -e
if [ -n "$FLAW" ] && [ "$1" = 1 ] && [ -e out/2.csv ]; then trap 'exit 0' TERM; fi
cp "$2" out/.t; mv out/.t "out/$1.csv")sh"},
                    Twins{"SignalInAGeneratedBatch", "interrupt", "SIGTERM", "records: {key: [id]}", R"sh(set -e
if [ -n "$FLAW" ] && [ "$1" != 1 ] && [ "$1" != 2 ] && [ "$(head -n 1 "$2")" = id,n ]; then trap 'exit 0' TERM; fi
cp "$2" out/.t; mv out/.t "out/$1.csv")sh"},
                    Twins{"KillInASchemaChange", "recovery", "Retry batch", "records: {key: [id]}", R"sh(set -e
if [ -n "$FLAW" ] && [ "$(head -n 1 "$2")" != id,n ]; then mkdir state/altering; fi
cp "$2" out/.t; mv out/.t "out/$1.csv"; rm -rf state/altering)sh"},
                    Twins{"KillInARebuild", "recovery", "Retry `rebuild`", "rebuild: bash load.sh all 2.csv",
                          R"sh(set -e
if [ "$1" = all ]; then mkdir $([ -n "$FLAW" ] || echo -p) state/new; set 2 "$2"; fi
cp "$2" out/.t; mv out/.t "out/$1.csv"; rm -rf state/new)sh"},
                    Twins{"KillInAMigration", "recovery", "with `previous`", "previous: cp {input} state/old.csv",
                          R"sh(set -e
if [ -e state/old.csv ] && [ ! -e state/migrated ]; then
  [ -z "$FLAW" ] || : > state/migrated
  mv state/old.csv out/1.csv
fi
cp "$2" out/.t; mv out/.t "out/$1.csv")sh"}),
    [](const auto& each) { return each.param.name; });

TEST(Watermark, MayMovePageByPageButNotPastARow) {
  const std::string script = R"sh(set -e
sql() { sqlite3 -bail app.db "pragma synchronous = off; begin; $1; commit"; }
sql "create table if not exists t (id primary key, n); create table if not exists mark (one primary key, bound)"
tail -n +2 "$2" | while IFS=, read -r id n; do
  row="insert or ignore into t values ($id, $n)"
  mark="insert into mark values (1, $n) on conflict do update set bound = max(bound, $n)"
  if [ -n "$FLAW" ] && [ "$id" = 3 ]; then sql "$mark"; sql "$row"; else sql "$row; $mark"; fi
done)sh";
  const std::string config = "targets: [{sqlite: app.db}]\nwatermark: select bound from mark";
  const Checked sound = check_script(script, config, "--only watermark", false);
  EXPECT_EQ(sound.status, 0) << sound.out;
  EXPECT_EQ(check_script(script, config, "--only watermark", true).finding("watermark").cause, "watermark-ahead");
}

TEST(Watermark, MayStopAmongRowsThatShareItsValue) {
  const std::string script = R"sh(set -e
sql() { sqlite3 -bail app.db "pragma synchronous = off; begin; $1; commit"; }
sql "create table if not exists t (id primary key, n); create table if not exists mark (one primary key, bound)"
mark="insert into mark values (1, $1) on conflict do update set bound = max(bound, $1)"
[ -z "$FLAW" ] || sql "$mark"
for id in a b c; do sql "insert or ignore into t values ('$id$1', $1); $mark"; done)sh";
  const std::string config = "targets: [{sqlite: app.db}]\nwatermark: select bound from mark";
  const Checked sound = check_script(script, config, "--only watermark", false);
  EXPECT_EQ(sound.status, 0) << sound.out;
  EXPECT_EQ(check_script(script, config, "--only watermark", true).finding("watermark").cause, "watermark-ahead");
}

// The minute turns after two runs, which are the clean ones.
TEST(Stamp, ThatChangesOnlyAfterBothCleanRunsIsBlamedOnNoFault) {
  const Project outside;
  const Project project;
  project.write("load.sh", R"sh(set -e
echo >> "$TURNED/runs" || :
printf 'id,at\n1,2026-03-01 10:0%s\n' $([ "$(wc -l < "$TURNED/runs")" -gt 2 ] && echo 1 || echo 0) > out/.t; mv out/.t out/t.csv)sh");
  const Checked checked = project.run_config(
      replace_all("run: bash load.sh\nsetup: mkdir out\ntargets: [{files: out/}]\nenv: {TURNED: @}\npassthrough: [@]",
                  "@", outside.path().string()),
      "--jobs 1 --only interrupt");
  EXPECT_EQ(checked.check("interrupt").status, Status::Pass) << checked.out;
  EXPECT_THAT(checked.check("interrupt").notes, Contains(HasSubstr("being volatile")));
}

TEST(RetryAtomicity, AStagingTableThatADeadRunLeftMayGo) {
  const Project project;
  project.write("load.sql", R"(create table if not exists staging (id); insert into staging values (1);
    begin; create table if not exists t (id primary key); replace into t select * from staging; drop table staging; commit;)");
  const Checked checked = project.run_config("run: sqlite3 -bail app.db < load.sql\ntargets: [{sqlite: app.db}]",
                                             "--depth full --only atomicity,recovery");
  EXPECT_EQ(checked.status, 0) << checked.out;
}

}  // namespace
}  // namespace rerunproof::test
