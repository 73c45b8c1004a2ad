// A kept pass must not outlive a change to anything that a run can observe.
#include "tests/cache/project.h"
#include "tests/support/optional_tool.h"

namespace rerunproof::test {
namespace {

struct Change {
  const char* name;
  const char* prepare;
  const char* script;  // It is sound until `change` has run.
  const char* change;
  std::string more_config = {};
  std::string config = CachedProject::kSound;
};

std::ostream& operator<<(std::ostream& out, const Change& change) { return out << change.name; }

const Change kChanges[] = {
    {"Script", "", "", "echo spoil >>job/load.sh"},
    {"BytesAtTheSameSizeAndTime", "echo a >mode; touch -r mode time", "grep -q a ../mode || spoil",
     "echo b >mode; touch -r time mode"},
    {"MissingFile", "", "[ -e flag ] && spoil", "touch job/flag"},
    {"MissingFolder", "", "[ -e ../a/b/flag ] && spoil", "mkdir -p a/b; touch a/b/flag"},
    {"RemovedFile", "touch job/flag", "[ -e flag ] || spoil", "rm job/flag"},
    {"Size", "touch flag", "[ -s ../flag ] && spoil", "echo >flag"},
    {"Mode", "touch job/tool", "[ -x tool ] && spoil", "chmod +x job/tool"},
    {"Kind", "touch thing", "[ -d ../thing ] && spoil", "rm thing; mkdir thing"},
    {"Listing", "mkdir parts", "[ \"$(echo ../parts/*)\" = '../parts/*' ] || spoil", "touch parts/new"},
    {"ListingOfTheProject", "", "[ \"$(echo *.sql)\" = '*.sql' ] || spoil", "touch job/new.sql"},
    {"Link", "mkdir v1 v2; echo : >v1/f; echo spoil >v2/f; ln -s v1 now", ". ../now/f", "ln -sfn v2 now"},
    {"TextOfALink", "ln -s a job/link", "[ $(readlink link) = a ] || spoil", "ln -sfn b job/link"},
    {"RenamedFolder", "mkdir job/a; echo : >job/a/f", "[ -d b ] || mv a b; . b/f", "echo spoil >job/a/f"},
    {"TimeMark", "touch job/mark", "[ -n \"$(find mark -mmin +60)\" ] && spoil", "touch -d yesterday job/mark"},
    {"TimeOfAFileThatIsReadToo", "echo a >job/feed", "cat feed >/dev/null; [ -n \"$(find feed -mmin +60)\" ] && spoil",
     "touch -d '2 hours ago' job/feed"},
    {"OrderOfTimes", "touch -d '9 seconds ago' job/a; touch -d '5 seconds ago' job/b", "cat a b; [ a -nt b ] && spoil",
     "touch job/a"},
    {"AgeOfTheWholeProject", "touch job/feed", "[ -n \"$(find feed -mtime +7)\" ] && spoil",
     "touch -d '10 days ago' job/*"},
    {"TimeOfAnOpenDataFile", "echo a >job/feed.csv", "[ $(stat -c %Y - <feed.csv) -lt 1700000000 ] && spoil",
     "touch -d 2020-01-01 job/feed.csv"},
    {"Program", "cp /bin/true tool", "../tool || spoil", "cp /bin/false tool"},
    {"Interpreter", "cp /bin/true shell; echo \"#!$PWD/shell\" >tool; chmod +x tool", "../tool || spoil",
     "cp /bin/false shell"},
    {"EarlierOnThePath", "mkdir job/bin", "",
     R"(printf '#!/bin/sh\nseq 2 >>out.csv\n' >job/bin/sh; chmod +x job/bin/sh)",
     "env: {PATH: '{workspace}/bin:/usr/bin:/bin'}\n"},
    {"ReadOnlyByALaterRun", "echo : >again", "[ -e ran ] && . ../again; touch ran", "echo spoil >again"},
    {"ReadBySetup", "echo : >step", ". ./step", "echo spoil >step", "setup: cp ../step step\n"},
    {"ReadByDeliver", "echo : >step", ". ./step", "echo spoil >step", "deliver: cp ../step step\n"},
    {"Passthrough", "mkdir real; echo : >real/step", ". ../real/step", "echo spoil >real/step",
     "passthrough: [../real]\n"},
    {"InputOutsideTheProject", "mkdir in; echo : >in/step", ". \"./$1/step\"", "echo spoil >in/step",
     "batches: [{id: a, input: ../in}]\n", "run: [sh, load.sh, '{input}']\ntargets: [{files: out.csv}]\n"},
    {"Config", "", "[ $MODE = a ] || spoil", "sed -i 's/MODE: a/MODE: b/' job/rerunproof.yaml", "env: {MODE: a}\n"},
    {"Defaults", "echo 'env: {MODE: a}' >base.yaml", "[ $MODE = a ] || spoil", "echo 'env: {MODE: b}' >base.yaml",
     "extends: ../base.yaml\n"},
    {"SecretFromDotenv", "echo WORD=first-word >job/.env", "[ $MODE = first-word ] || spoil",
     "echo WORD=other-word >job/.env", "env: {MODE: '{secret.WORD}'}\n"},
};

class CacheAfterAChange : public testing::TestWithParam<Change> {};

TEST_P(CacheAfterAChange, FindsTheNewFlaw) {
  const Change& change = GetParam();
  const CachedProject project(change.script, change.config + change.more_config);
  project.change(change.prepare);
  const auto first = project.run();
  ASSERT_EQ(first.status, 0) << first.report.reason.value_or("");
  ASSERT_TRUE(project.run().is_reused()) << first.notes();
  project.change(change.change);
  EXPECT_EQ(project.run().status, 1);
}

INSTANTIATE_TEST_SUITE_P(, CacheAfterAChange, testing::ValuesIn(kChanges), testing::PrintToStringParamName());

TEST(Cache, SeesAFileThatOnlyARetryReads) {
  const CachedProject project("[ -e busy ] && . ../repair; : >busy; rm busy");
  project.write("repair", ":");
  ASSERT_EQ(project.run("--only recovery").status, 0);
  ASSERT_TRUE(project.run("--only recovery").is_reused());
  project.write("repair", "spoil");
  EXPECT_EQ(project.run("--only recovery").status, 1);
}

TEST(Cache, SeesAFileOfATargetThatNoRunOpens) {
  const CachedProject project("", "run: printf 'id\\n1\\n' >parts/1.csv\ntargets: [{files: parts}]\n");
  project.write("job/parts/0.csv", "id\n0\n");
  ASSERT_EQ(project.run().status, 0);
  ASSERT_TRUE(project.run().is_reused());
  project.write("job/parts/0.csv", "id\n7\n");
  EXPECT_FALSE(project.run().is_reused());
}

TEST(Cache, SeesAFileThatIsCutIntoBatches) {
  const CachedProject project("",
                              "run: cp {input} out.csv\ntargets: [{files: out.csv}]\ncut: {file: all.csv, by: day}\n");
  project.write("job/all.csv", "id,day\n1,1\n2,2\n3,3\n");
  const auto first = project.run();
  ASSERT_TRUE(project.run().is_reused()) << first.report.reason.value_or("") << first.notes();
  project.write("job/all.csv", "id,day\n1,1\n2,2\n4,3\n");
  EXPECT_FALSE(project.run().is_reused());
}

TEST(Cache, SeesAFileThatAMockSourceServes) {
  const CachedProject project(
      "python3 -c \"import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read().decode())\" $1/step >step; . "
      "./step",
      "run: [sh, load.sh, '{source.api}']\ntargets: [{files: out.csv}]\n"
      "sources: {api: {http: 'python3 -m http.server -b 127.0.0.1 -d ../site {port}'}}\n");
  NEEDS_TOOL(project.shell("command -v python3").status == 0, "python3 is not installed");
  project.write("site/step", ":");
  const auto first = project.run();
  ASSERT_EQ(first.status, 0) << first.report.reason.value_or("");
  ASSERT_TRUE(project.run().is_reused()) << first.notes();
  project.write("site/step", "spoil");
  EXPECT_EQ(project.run().status, 1);
}

TEST(Cache, SeesAPythonModuleBehindItsBytecode) {
  const CachedProject project("python3 -c 'import step; step.go()' || spoil");
  NEEDS_TOOL(project.shell("command -v python3").status == 0, "python3 is not installed");
  project.change("echo 'def go(): pass' >job/step.py; python3 -m compileall -q job");
  ASSERT_EQ(project.run().status, 0);
  project.change("touch -d '1 minute' job/step.py; python3 -m compileall -q job");
  ASSERT_TRUE(project.run().is_reused());
  project.write("job/step.py", "def go(): fail\n");
  EXPECT_EQ(project.run().status, 1);
}

TEST(Cache, SeesTheProgramOfAServer) {
  const CachedProject project("", "run: redis-cli -h cache set a 1\ntargets: [{redis: throwaway}]\n");
  NEEDS_TOOL(project.shell("command -v redis-server && command -v redis-cli").status == 0, "redis is not installed");
  project.change("chmod a+rx .. .; mkdir bin; cp \"$(command -v redis-server)\" bin/");
  const std::string path = "PATH=$PWD/bin:$PATH";
  const auto first = project.run("", path);
  ASSERT_EQ(first.status, 0) << first.report.reason.value_or("");
  ASSERT_TRUE(project.run("", path).is_reused()) << first.notes();
  project.change("echo >>bin/redis-server");
  EXPECT_FALSE(project.run("", path).is_reused());
}

TEST(Cache, SeesAFileThatPostgresReadsForThePipeline) {
  const CachedProject project(
      R"(psql -c "create table if not exists t (id int unique); create temp table s (id int);
                  copy s from '$PWD/rows.csv' csv; insert into t select * from s on conflict do nothing")",
      "run: [sh, load.sh]\ntargets: [{postgres: throwaway}]\n");
  NEEDS_TOOL(project.shell("command -v psql && ls /usr/lib/postgresql/*/bin/initdb").status == 0,
             "PostgreSQL is not installed");
  project.change("chmod a+rx .. .; echo 1 >job/rows.csv");
  const auto first = project.run();
  ASSERT_EQ(first.status, 0) << first.report.reason.value_or("") << first.report.output;
  ASSERT_TRUE(project.run().is_reused()) << first.notes();
  project.write("job/rows.csv", "\n");
  EXPECT_EQ(project.run().status, 1);
}

TEST(Cache, SeesAVariableAnOptionAndTheProgramItself) {
  const CachedProject project("[ -n \"$MODE\" ] && spoil");
  project.change("mkdir bin; cp \"$(dirname \"$(command -v rerunproof)\")\"/rerunproof* bin/");
  const std::string path = "PATH=$PWD/bin:$PATH";
  ASSERT_EQ(project.run("", path).status, 0);
  EXPECT_TRUE(project.run("--jobs 1 --budget 1h", path).is_reused());
  for (const char* option : {"--seed 2", "--only determinism", "--exhaustive", "--ignore other"})
    EXPECT_FALSE(project.run(option, path).is_reused()) << option;
  project.change("echo >>bin/rerunproof");
  EXPECT_FALSE(project.run("", path).is_reused());
  EXPECT_EQ(project.run("", path + " MODE=b").status, 1);
}

TEST(Cache, HidesAJobsVariablesUnlessTheConfigNamesThem) {
  const CachedProject project("[ -n \"$CI_JOB_ID$GITHUB_RUN_ID\" ] && spoil");
  EXPECT_EQ(project.run("", "CI_JOB_ID=1 GITHUB_RUN_ID=1").status, 0);
  EXPECT_TRUE(project.run("", "CI_JOB_ID=2 GITHUB_RUN_ID=2").is_reused());
  project.change("echo '# It needs CI_JOB_ID.' >>job/rerunproof.yaml");
  EXPECT_EQ(project.run().status, 0);
  EXPECT_EQ(project.run("", "CI_JOB_ID=2").status, 1);
}

TEST(Cache, ReplaysACaseThatWasSavedSince) {
  const CachedProject project("grep -q a ../mode || spoil");
  project.write("mode", "a");
  ASSERT_EQ(project.run().status, 0);
  project.write("mode", "b");
  ASSERT_EQ(project.run().status, 1);
  project.write("mode", "a");
  EXPECT_FALSE(project.run().is_reused());
  EXPECT_TRUE(project.run().is_reused());
}

// The first run waits at a pipe until the test has made its change.
TEST(Cache, KeepsNothingIfAFileChangesDuringTheRun) {
  for (const char* change : {"echo spoil >job/step", "rm job/guard", "echo : : >outer"}) {
    const CachedProject project(". ./step; . ../outer; [ -e guard ] || spoil; [ -p ../wait ] && read go <../wait",
                                CachedProject::kSound + std::string("passthrough: [../wait]\n"));
    project.change("echo : >job/step; echo : >outer; touch job/guard; mkfifo wait");
    const auto result = project.run("", std::string("(exec 3>wait; ") + change + "; rm wait; echo >&3) &");
    EXPECT_THAT(result.notes(), testing::ContainsRegex("not kept in the cache, since .*(step|guard|outer) changed"));
  }
}

}  // namespace
}  // namespace rerunproof::test
