// Every file that the pipeline writes is the scenario's own, wherever it lies.
#include "tests/run/project.h"
#include "tests/support/optional_tool.h"

namespace rerunproof::test {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kFillScratch = "sqlite3 app.db 'create table if not exists t as select 1'";

// The parameter is the value of RERUNPROOF_NO_NAMESPACE.
class Anywhere : public testing::TestWithParam<std::string> {
 protected:
  Checked check(const std::string& script, const std::string& config, const std::string& arguments) const {
    project_.write("job.sh", "set -e\n" + script);
    project_.write("rerunproof.yaml", "run: sh job.sh {batch}\n" + config);
    return project_.run(arguments, "mkdir -p ../home; HOME=$(cd ../home; pwd) RERUNPROOF_NO_NAMESPACE=" + GetParam());
  }

  Project project_;
};

INSTANTIATE_TEST_SUITE_P(WithAndWithoutNamespaces, Anywhere, testing::Values("0", "1"));

TEST_P(Anywhere, ALockThatAKillLeavesUnderHomeIsNamed) {
  const std::string config = "targets: [{sqlite: app.db}]";
  const Checked broken =
      check(std::string("mkdir ~/.lock\n") + kFillScratch + "\nrmdir ~/.lock", config, "--only recovery");
  EXPECT_THAT(broken.finding("recovery").clean_up, ElementsAre(EndsWith("/home/.lock")));
  EXPECT_EQ(project_.shell("ls -A ../home").out, "");
  EXPECT_EQ(check(std::string("flock ~/.lock ") + kFillScratch, config, "--only recovery").status, 0);
}

TEST_P(Anywhere, ATargetUnderHomeIsComparedAndKept) {
  project_.shell("mkdir ../home; sqlite3 ../home/app.db 'create table t (n unique on conflict ignore)'");
  const std::string before = project_.read("../home/app.db");
  const std::string config = "targets: [{sqlite: ~/app.db}]";
  EXPECT_EQ(check("sqlite3 ~/app.db 'insert into t values (1)'", config, "--only replay,recovery").status, 0);
  const Checked broken = check("sqlite3 ~/app.db 'insert into t values (null)'", config, "--only replay,recovery");
  EXPECT_EQ(broken.finding("recovery").cause, "doubled-rows");
  EXPECT_EQ(project_.read("../home/app.db"), before);
}

TEST_P(Anywhere, RowsBehindALinkInATargetAreComparedAndKept) {
  project_.write("../archive/old.csv", "id\n1\n");
  project_.shell("mkdir out; ln -s ../../archive out/2025");
  const Checked broken = check("echo 2 >> out/2025/old.csv", "targets: [{files: out}]", "--only replay");
  EXPECT_EQ(broken.finding("replay").cause, "doubled-rows");
  EXPECT_EQ(project_.read("../archive/old.csv"), "id\n1\n");
}

TEST_P(Anywhere, AFolderThatIsPublishedBySwappingALinkIsAtomic) {
  const std::string script = "d=$(mktemp -d -p .); printf 'id\\n1\\n' > $d/a.csv; ln -sfn $d next; mv -T next current";
  EXPECT_EQ(check(script, "targets: [{files: current}]", "--only atomicity,recovery").status, 0);
}

TEST_P(Anywhere, AMoveFromTmpIsAtomic) {
  const std::string script = "f=$(mktemp); printf 'id\\n1\\n' > $f; mv $f out.csv";
  EXPECT_EQ(check(script, "targets: [{files: out.csv}]", "--only atomicity").status, 0);
}

TEST_P(Anywhere, APassthroughIsWrittenForReal) {
  const std::string script =
      std::string("mkdir -p ~/.cache/tool; echo x > ~/.cache/tool/a; echo x > ~/b\n") + kFillScratch;
  EXPECT_EQ(check(script, "targets: [{sqlite: app.db}]\npassthrough: [~/.cache/tool]", "--only replay").status, 0);
  EXPECT_EQ(project_.shell("cd ../home; find . -type f").out, "./.cache/tool/a\n");
}

TEST_P(Anywhere, ATimeThatIsSetOnPurposeIsState) {
  const std::string config =
      "setup: touch -d 2020-01-01 ~/mark; touch -d 2021-01-01 news; sqlite3 app.db 'create table t (n)'\n"
      "targets: [{sqlite: app.db}]";
  const std::string load = "if [ news -nt ~/mark ]; then sqlite3 app.db 'insert into t values (1)'; fi\n";
  for (const char* mark : {"touch ~/mark", ": > ~/mark"}) {
    const Checked checked = check(load + mark, config, "--only replay,recovery");
    EXPECT_EQ(checked.check("replay").status, Status::Pass);
    EXPECT_EQ(checked.finding("recovery").cause, "doubled-rows");
  }
}

TEST(Scratch, ALedgerThatIsListedThereIsWarnedOf) {
  const Project project;
  const std::string config = "targets: [{sqlite: app.db}]\nscratch: [done.log]\nrun: ";
  const std::string load = std::string(kFillScratch) + "; echo x >> done.log";
  EXPECT_THAT(project.run_config(config + "cat done.log; " + load, "--only replay").notes(), HasSubstr("done.log"));
  EXPECT_THAT(project.run_config(config + load, "--only replay").notes(), Not(HasSubstr("done.log")));
}

TEST(Inputs, AReplayFindsItsInputWithTheSameTime) {
  const std::string config = R"yaml(run: |
  sqlite3 app.db "create table if not exists t (stamp unique); insert or ignore into t values ('$(stat -c %y {input})');
    create table if not exists n (n); delete from n; insert into n select count(*) from t"
targets: [{sqlite: app.db}]
batches: [{id: a, input: data/first.csv}]
ignore: {t: file times})yaml";
  EXPECT_EQ(Project().run_config(config, "--only replay").status, 0);
}

TEST(Inputs, ALinkedFileInAnInputFolderIsDamagedLikeAnyOther) {
  const Project project;
  project.write("../store/a.csv", "n\n1\n");
  project.shell("mkdir day; ln -s ../../store/a.csv day/a.csv");
  const Checked checked = project.run_config(
      "run: cat {input}/a.csv > out.csv; true\ntargets: [{files: out.csv}]\nbatches: [{id: a, input: day}]",
      "--only raw-damage");
  EXPECT_EQ(checked.finding("raw-damage").cause, "damage-accepted");
}

TEST(TrueFaults, AShortWriteThatIsTakenForAWholeOneIsCaught) {
  const Project project;
  const std::string config = "targets: [{files: out.csv}]\nrun: python3 -S job.py";
  const std::string start =
      "import os\nrows = b'id\\n' + b'1\\n' * 4000\naside = os.open('.aside', os.O_WRONLY | os.O_CREAT | os.O_TRUNC)\n";
  project.write("job.py", start + "os.write(aside, rows)\nos.replace('.aside', 'out.csv')");
  EXPECT_EQ(project.run_config(config, "--only io-error").finding("io-error").cause, "false-success");
  project.write("job.py", start + "assert os.write(aside, rows) == len(rows)\nos.replace('.aside', 'out.csv')");
  EXPECT_EQ(project.run_config(config, "--only io-error").status, 0);
}

TEST(TrueFaults, AFileWithNoNameIsDurableOnlyIfItWasSynced) {
  const Project project;
  project.write("job.py", R"py(import os, sys
folder, file = os.open('.', os.O_RDONLY), os.open('.', os.O_TMPFILE | os.O_WRONLY)
os.write(file, b'id\n1\n')
if sys.argv[1] == 'synced': os.fsync(file)
if not os.path.exists('out.csv'): os.link(f'/proc/self/fd/{file}', 'out.csv', dst_dir_fd=folder)
os.fsync(folder))py");
  const std::string config = "targets: [{files: out.csv}]\npromises: {durable: true}\nrun: python3 -S job.py ";
  EXPECT_EQ(project.run_config(config + "synced", "--only power-loss").status, 0);
  EXPECT_EQ(project.run_config(config + "unsynced", "--only power-loss").status, 1);
}

TEST(TrueFaults, AKillCanFallBetweenSizingAFileAndMappingIt) {
  const Project project;
  project.write("job.py", R"py(import mmap, os, sys
file = os.open(sys.argv[1], os.O_RDWR | os.O_CREAT)
os.ftruncate(file, 5)
mmap.mmap(file, 5)[:] = b'id\n1\n'
os.replace(sys.argv[1], 'out.csv') if sys.argv[1] != 'out.csv' else None)py");
  EXPECT_EQ(project.run("--only atomicity --target out.csv -- python3 -S job.py out.csv").status, 1);
  EXPECT_EQ(project.run("--only atomicity --target out.csv -- python3 -S job.py .aside").status, 0);
}

TEST(Doubt, AFullScratchDiskIsNoFinding) {
  const Project project;
  NEEDS_TOOL(project.shell("unshare -rm true").status == 0, "a small disk needs a mount namespace");
  project.write("rerunproof.yaml",
                std::string("targets: [{sqlite: app.db}]\nrun: test -e app.db && head -c 9000000 /dev/zero > big; ") +
                    kFillScratch);
  const Checked checked = project.run(
      "--only replay",
      "mkdir ../small; unshare -rm sh -c 'mount -t tmpfs -o size=4m none ../small; TMPDIR=$PWD/../small \"$@\"' -");
  EXPECT_EQ(checked.status, 3);
  EXPECT_THAT(checked.out, HasSubstr("scratch disk is full"));
}

TEST(Doubt, ALastRestoreThatFails) {
  const Project project;
  const std::string config = R"yaml(run: printf 'id\n1\n' > ../store/rows
targets:
  - command:
      relations: {orders: cat ../store/rows}
      snapshot: cp ../store/rows ../store/$RERUNPROOF_SNAPSHOT
      restore: cd ../store; echo >> count; test $(wc -l < count) != $LAST && cp $RERUNPROOF_SNAPSHOT rows)yaml";
  project.write("../store/rows", "id\n");
  project.write("rerunproof.yaml", config);
  EXPECT_EQ(project.run("--only replay", "LAST=0").status, 0);
  const Checked checked = project.run("--only replay", "export LAST=$(wc -l < ../store/count); rm ../store/count;");
  EXPECT_EQ(checked.status, 3);
  EXPECT_THAT(checked.report.reason.value_or(""), HasSubstr("could not be put back"));
}

}  // namespace
}  // namespace rerunproof::test
