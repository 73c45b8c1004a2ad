// What cannot be checked is never a pass, and no pipeline can hang the harness or harm the user's files.
#include <unistd.h>

#include "model/text.h"
#include "tests/run/project.h"

namespace rerunproof::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kFill = "sqlite3 app.db 'create table if not exists t as select 1'";

std::string running(const std::string& script, const std::string& more = "") {
  return "targets: [{sqlite: app.db}]\nrun: |\n  " + replace_all(script, "\n", "\n  ") + "\n" + more;
}

void expect_doubt(const Checked& checked, const std::string& reason) {
  EXPECT_EQ(checked.status, 3) << checked.out << checked.err;
  EXPECT_EQ(checked.report.verdict, Verdict::Inconclusive);
  EXPECT_THAT(checked.report.reason.value_or(""), HasSubstr(reason));
}

TEST(Doubt, ACleanRunThatFailsShowsItsLastOutput) {
  const Checked checked = Project().run_config(running("echo no such bucket >&2; exit 7"), "");
  expect_doubt(checked, "exited 7");
  EXPECT_THAT(checked.out, HasSubstr("no such bucket"));
}

TEST(Doubt, ACleanRunThatChangesNothing) {
  expect_doubt(Project().run_config(running("echo idle"), ""), "changes no rows");
}

TEST(Doubt, AProgramThatDoesNotExist) {
  expect_doubt(Project().run("--target app.db -- no-such-program"), "exited 127");
}

TEST(Doubt, ATargetThatCannotBeRead) {
  expect_doubt(Project().run_config(running("seq 1000 > app.db"), ""), "cannot be read");
}

TEST(Doubt, AMetricOverATableThatNeverExists) {
  expect_doubt(Project().run_config(running(kFill, "metrics: {total: select count(*) from tt}"), ""), "tt");
}

TEST(Doubt, MaskingThatLeavesNothingToCompare) {
  const std::string config = running("sqlite3 app.db 'create table if not exists t as select random() r'");
  expect_doubt(Project().run_config(config, "--ignore t"), "nothing is left");
  expect_doubt(Project().run_config(config, "--only replay"), "nothing is left");
  EXPECT_EQ(Project().run_config(config, "").status, 1) << "a violation outranks doubt";
}

TEST(Doubt, ACheckAskedForByNameThatCannotRun) {
  const Checked checked = Project().run_config(running(kFill), "--only replay --require watermark");
  EXPECT_EQ(checked.status, 3);
  EXPECT_EQ(checked.check("watermark").status, Status::Inconclusive);
}

TEST(Doubt, ACheckNoneOfWhoseFaultsFired) {
  const Checked checked = Project().run_config(running(kFill, "side_effects: [outbox/]"), "--only replay,side-effect");
  EXPECT_EQ(checked.status, 3);
  EXPECT_THAT(checked.check("side-effect").reason.value_or(""), HasSubstr("writes nothing"));
}

TEST(Usage, MistakesExitWithTwoAndSayWhatWasMeant) {
  const Project project;
  for (const auto& [arguments, advice] :
       std::map<std::string, std::string>{{"", "rerunproof init"},
                                          {"--target a.db", "after --"},
                                          {"-- true", "--target"},
                                          {"--only replya --target a.db -- true", "replay?"},
                                          {"--shard 3/2", "I/N"},
                                          {"--budget soon", "duration"},
                                          {"--jobs 0", "from 1"}}) {
    const Checked checked = project.run(arguments);
    EXPECT_EQ(checked.status, 2) << arguments;
    EXPECT_THAT(checked.err, HasSubstr(advice));
  }
  EXPECT_THAT(project.run_config("run: x\ntragets: []\n", "").err, HasSubstr("rerunproof.yaml:2:"));
}

TEST(Unruly, AHangIsCutOff) {
  expect_doubt(Project().run_config(running("sleep 1000", "timeout: 300ms"), ""), "timed out");
}

TEST(Unruly, ARetryThatWaitsForAStaleLockForEverIsAFinding) {
  const std::string script = std::string("until mkdir lock; do sleep 1; done\n") + kFill + "\nrmdir lock";
  const Checked checked = Project().run_config(running(script, "timeout: 1500ms"), "--only recovery");
  EXPECT_EQ(checked.finding("recovery").cause, "stale-lock");
  EXPECT_THAT(checked.finding("recovery").clean_up, testing::ElementsAre("lock"));
}

TEST(Unruly, AFloodADaemonAndAReadOfStdinDoNoHarm) {
  const std::string script = std::string("cat\nhead -c 50000000 /dev/zero\nsetsid sleep 987654 &\n") + kFill;
  const Project project;
  const Checked checked = project.run_config(running(script), "--only replay --no-strict");
  EXPECT_EQ(checked.status, 0) << checked.out;
  EXPECT_THAT(checked.report.blind_spots, testing::ElementsAre(testing::Field(&BlindSpot::name, "sleep")));
  EXPECT_THAT(project.shell("grep -l '98765[4]' /proc/[0-9]*/cmdline").out, IsEmpty());
}

TEST(Unruly, CtrlCLeavesNothingBehind) {
  const Project project;
  project.write("rerunproof.yaml", running("sleep 987653"));
  const Finished finished = project.shell(R"(mkdir ../temp
    TMPDIR=$PWD/../temp env --default-signal=INT rerunproof run & harness=$!
    until grep -qs '98765[3]' /proc/[0-9]*/cmdline; do sleep 0.05; done
    kill -INT $harness; wait $harness; echo $?
    ls ../temp; grep -ls '98765[3]' /proc/[0-9]*/cmdline)");
  EXPECT_EQ(finished.out, "130\n");
}

class Workspace : public testing::TestWithParam<std::string> {};

TEST_P(Workspace, TheUsersFilesAreNeverChanged) {
  const Project project;
  project.write("rerunproof.yaml",
                running(std::string("rm -f data/first.csv\necho x >> '") + (project / "load.sh").string() + "'\n" +
                        "sqlite3 app.db \"create table if not exists t as select '$PWD' path\""));
  const std::string listing = "find . -path ./rerunproof-out -prune -o -type f -exec cksum {} + | sort";
  const std::string before = project.shell(listing).out;
  const Checked checked = project.run("--only determinism,recovery --jobs 2", "RERUNPROOF_NO_NAMESPACE=" + GetParam());
  EXPECT_EQ(checked.status, 0) << checked.out;
  EXPECT_EQ(project.shell(listing).out, before);
}

TEST_P(Workspace, AnOrdinaryUserGetsTheSameFinding) {
  const Project project;
  project.write("rerunproof.yaml", merging("split-commit"));
  const std::string as_nobody = ::geteuid() == 0 ? "setpriv --reuid 65534 --regid 65534 --clear-groups " : "";
  const Finished finished =
      project.shell("cp \"$(command -v rerunproof)\" .. && chmod -R a+rwX .. && RERUNPROOF_NO_NAMESPACE=" + GetParam() +
                    " " + as_nobody + "../rerunproof run --only atomicity");
  EXPECT_EQ(finished.status, 1) << finished.out << finished.err;
  EXPECT_THAT(finished.out, HasSubstr("orders alone"));
}

INSTANTIATE_TEST_SUITE_P(WithAndWithoutNamespaces, Workspace, testing::Values("0", "1"));

TEST(Placeholders, OddIdsAndPathsOutsideTheFolderAreOnlyData) {
  const Project project;
  project.write("../it's $(here).csv", "n\n1\n");
  const Checked checked = project.run_config(R"yaml(
run: |
  test {batch} = "a b'; \$(exit 1)" && cp {input} in.csv &&
  sqlite3 app.db 'begin; drop table if exists t' '.import --csv in.csv t' 'commit'
targets: [{sqlite: app.db}]
batches: [{id: "a b'; $(exit 1)", input: "../it's $(here).csv"}]
)yaml",
                                             "--only replay,raw-damage");
  EXPECT_EQ(checked.status, 0) << checked.out << checked.err;
}

}  // namespace
}  // namespace rerunproof::test
