// Faults that a run lives through, or that only a part of it suffers.
#include "model/text.h"
#include "tests/run/project.h"

namespace rerunproof::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

// `script` is load.sh, and gets the batch's file, which holds a number on each line.
Checked check_numbers(const std::string& script, const std::string& config, const std::string& arguments) {
  const Project project;
  project.write("1.txt", "1\n2\n");
  project.write("2.txt", "3\n");
  project.write("load.sh", script);
  const Checked checked = project.run_config(
      "run: [bash, load.sh, '{input}']\ntargets: [{files: out/n.csv}]\n"
      "batches: [{id: a, input: 1.txt}, {id: b, input: 2.txt}]\n"
      "setup: mkdir out in outbox; echo n > out/n.csv; touch source.txt\n" +
          config,
      "--depth light " + arguments);
  for (const CheckResult& check : checked.report.checks) {
    if (check.status != Status::Fail) continue;
    EXPECT_EQ(project.shell(check.findings.at(0).replay).status, 1) << check.id;
  }
  return checked;
}

void expect_cause(const Checked& checked, const std::string& check, const std::string& cause) {
  EXPECT_THAT(checked.check(check).findings, Contains(testing::Field(&Finding::cause, cause))) << checked.out;
}

constexpr const char* kAppendToSource = "deliver: cat {input} >> source.txt\n";
constexpr const char* kWriteNumbers = R"(
publish() { { echo n; echo "$1"; } > out/.next && mv out/.next out/n.csv; }
)";

TEST(DeadReader, ARunThatPublishesBeforeItFailsIsCaughtUnlessAtomicityIsWaived) {
  const std::string careless =
      kWriteNumbers + std::string("rows=$(sort source.txt); s=$?; publish \"$rows\" && exit $s");
  expect_cause(check_numbers(careless, kAppendToSource, "--only interrupt"), "interrupt", "partial-failure");
  EXPECT_EQ(
      check_numbers(careless, kAppendToSource + std::string("waive: {atomicity: unread}"), "--only interrupt").status,
      0);
  EXPECT_EQ(check_numbers(kWriteNumbers + std::string("rows=$(sort source.txt) && publish \"$rows\""), kAppendToSource,
                          "--only interrupt")
                .status,
            0);
}

TEST(DeadReader, SuccessIsAFindingOnlyIfRowsAreLost) {
  expect_cause(
      check_numbers(kWriteNumbers + std::string("publish \"$(sort source.txt)\""), kAppendToSource, "--only interrupt"),
      "interrupt", "false-success");
  const Checked idle =
      check_numbers(kWriteNumbers + std::string("rows=$(sort source.txt); [ -z \"$rows\" ] || publish \"$rows\""),
                    kAppendToSource, "--only interrupt");
  EXPECT_EQ(idle.status, 0) << idle.out;
  EXPECT_THAT(idle.check("interrupt").notes, Contains(HasSubstr("reported success with its work undone")));
}

TEST(FailedRun, ThatClearsAwayTheOldDataIsCaughtButOneThatAKillTearsTooIsLeftToAtomicity) {
  expect_cause(check_numbers(kWriteNumbers + std::string("publish \"$(< source.txt)\" || { rm out/n.csv; exit 1; }"),
                             kAppendToSource, "--only io-error"),
               "io-error", "partial-failure");
  const Checked torn = check_numbers("set -e; echo n > out/n.csv; cat source.txt >> out/n.csv", kAppendToSource,
                                     "--only io-error,atomicity");
  EXPECT_EQ(torn.check("atomicity").status, Status::Fail);
  EXPECT_EQ(torn.check("io-error").status, Status::Pass) << torn.out;
}

TEST(NoticePromises, DecideWhatIsAFindingAndTheRestIsSaid) {
  const std::string sends_first = kWriteNumbers + std::string(R"sh(set -e
[ ! -e "in/$1" ] || exit 0
echo "sent $1" >> outbox/log; publish "$(< source.txt)"; : > "in/$1")sh");
  const std::string config = kAppendToSource + std::string("side_effects: [outbox]\n");
  const Checked unpromised = check_numbers(sends_first, config, "--only recovery");
  EXPECT_EQ(unpromised.status, 0) << unpromised.out;
  EXPECT_THAT(unpromised.check("recovery").notes, Contains(HasSubstr("was sent twice")));
  EXPECT_THAT(unpromised.check("recovery").notes, Contains(HasSubstr("before the commit")));
  EXPECT_EQ(check_numbers(sends_first, config + "promises: {notices: at-least-once}", "--only recovery").status, 0);
  const Checked promised = check_numbers(sends_first, config + "promises: {notices: at-most-once}", "--only recovery");
  expect_cause(promised, "recovery", "repeated-notice");
  expect_cause(promised, "recovery", "early-notice");
}

TEST(NoticePromises, HoldForALogThatIsOpenedAndNeverWritten) {
  const std::string script = kWriteNumbers + std::string(R"sh(set -e
publish "$(< source.txt)"; : >> outbox/errors; : > in/last; echo x >> in/last)sh");
  const Checked checked =
      check_numbers(script, kAppendToSource + std::string("side_effects: [outbox]\npromises: {notices: at-least-once}"),
                    "--only recovery");
  EXPECT_EQ(checked.status, 0) << checked.out;
}

TEST(Orphan, RacesTheRetryUnlessItHoldsTheLock) {
  const std::string script = R"sh(exec 9> in/lock; flock 9
grep -qxf "$1" out/n.csv || cat "$1" LOCK >> out/n.csv; exit $?)sh";
  const std::string config = "promises: {concurrent: true}";
  expect_cause(check_numbers(replace_all(script, "LOCK", "9>&-"), config, "--only overlap"), "overlap", "orphan-race");
  EXPECT_EQ(check_numbers(replace_all(script, "LOCK", ""), config, "--only overlap").status, 0);
}

TEST(Overlap, PausesBetweenTransactionsHoweverManyLocksCameBefore) {
  const Project project;
  project.write("load.sh", R"sh(set -e
sql() { sqlite3 -bail -cmd '.timeout 3000' app.db "pragma synchronous = off" "$@"; }
sql "create table if not exists t (day primary key); create table if not exists work (day)" \
  "select * from t; select * from t; select * from t; select * from t; select * from t; select * from t" \
  "begin immediate; delete from work; insert into work values ($1); commit"
sql "begin immediate; replace into t select * from work; delete from work; commit")sh");
  const Checked checked = project.run_config(
      "run: sh load.sh {batch}\ntargets: [{sqlite: app.db}]\nbatches: [{id: 1}, {id: 2}]\npromises: {concurrent: true}",
      "--only overlap");
  expect_cause(checked, "overlap", "race");
}

TEST(Overlap, WaitsOutARunThatSleepsBeforeItLooks) {
  const Project project;
  project.write("load.sh", "sleep 0.15; [ -s out.csv ] || printf 'n\\n1\\n' >> out.csv");
  const Checked checked = project.run_config(
      "run: sh load.sh\ntargets: [{files: out.csv}]\npromises: {concurrent: true}", "--only overlap");
  expect_cause(checked, "overlap", "race");
}

TEST(SourceChange, AFileThatLandsBetweenTheReadAndTheCleanUpIsLost) {
  const std::string script = R"sh(shopt -s nullglob; files=(in/*)
for file in "${files[@]}"; do cat "$file" >> out/n.csv; done; rm -f CLEARED)sh";
  const std::string config = "deliver: cp {input} in\npromises: {live_source: true}";
  expect_cause(check_numbers(replace_all(script, "CLEARED", "in/*"), config, "--only source-change"), "source-change",
               "missed-change");
  EXPECT_EQ(check_numbers(replace_all(script, "CLEARED", "\"${files[@]}\""), config, "--only source-change").status, 0);
}

TEST(Upgrade, IsInDoubtIfThePreviousReleaseDoesNotRun) {
  const Checked checked = Project().run_config(merging("none", "previous: ./no-such-release"), "--only upgrade");
  EXPECT_EQ(checked.status, 3);
  EXPECT_THAT(checked.check("upgrade").reason.value_or(""), HasSubstr("`previous` failed"));
}

TEST(Upgrade, MustHealWhatAKillOfThePreviousReleaseLeaves) {
  const std::string script = kWriteNumbers + std::string("[ ! -e in/busy ] && publish \"$(< source.txt)\"");
  const std::string config =
      kAppendToSource + std::string("previous: touch in/busy; (echo n; cat source.txt) > out/n.csv; rm in/busy");
  expect_cause(check_numbers(script, config, "--only upgrade"), "upgrade", "upgrade-fails");
  EXPECT_EQ(check_numbers("rm -f in/busy" + script, config, "--only upgrade").status, 0);
}

TEST(Expect, JudgesOtherChecksScenariosAndDoubtsAQueryThatFails) {
  const std::string once = "expect: {once: select n from n group by n having count(*) > 1}\n";
  const std::string skips_the_last =
      R"sh([ "$(tail -n 1 out/n.csv)" = "$(tail -n 1 "$1")" ] || cat "$1" >> out/n.csv)sh";
  EXPECT_EQ(check_numbers(skips_the_last, once, "--only expect").status, 0);
  expect_cause(check_numbers(skips_the_last, once, "--only expect,replay"), "expect", "unexpected-rows");
  const Checked misspelt = check_numbers(skips_the_last, "expect: {q: select gone from n}", "--only expect");
  EXPECT_THAT(misspelt.check("expect").reason.value_or(""), HasSubstr("no such column"));
}

}  // namespace
}  // namespace rerunproof::test
