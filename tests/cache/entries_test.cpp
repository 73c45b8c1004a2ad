#include "tests/cache/project.h"
#include "tests/support/optional_tool.h"

namespace rerunproof::test {
namespace {

using namespace ::testing;

std::string entries_of(const CachedProject& project) { return project.shell("find cache -type f -exec cat {} +").out; }

TEST(Cache, HitsInAFreshCheckoutAndWritesEveryOutput) {
  const CachedProject project("ls >/dev/null; [ -f rerunproof.yaml ] && spoil");
  const std::string command = "cd job && rerunproof run --only replay --cache ../cache";
  ASSERT_EQ(project.shell(command).status, 1);
  const std::string files = project.shell("find job -type f | sort").out;
  const std::string saved_case = project.read("job/rerunproof-out/cases/replay-1.json");
  EXPECT_THAT(project.shell(command).out, HasSubstr("reused from the cache")) << "with its own saved case";

  project.change("rm -r job/rerunproof-out; cp -r job new; rm -r job; mv new job; touch -d '3 hours ago' job job/*");
  const Finished again = project.shell(command);
  EXPECT_EQ(again.status, 1);
  EXPECT_THAT(again.out, HasSubstr("reused from the cache"));
  EXPECT_EQ(project.shell("find job -type f | sort").out, files);
  EXPECT_EQ(project.read("job/rerunproof-out/cases/replay-1.json"), saved_case);
}

TEST(Cache, MayLieInAProjectThatListsItself) {
  const CachedProject project("ls -AR | grep -q verdict && spoil");
  const std::string command = "cd job && rerunproof run --only replay --cache .cache --out out";
  ASSERT_EQ(project.shell(command).status, 0);
  EXPECT_THAT(project.shell(command).out, HasSubstr("reused from the cache"));
}

TEST(Cache, ComparesAReusedVerdictWithTheBaselineOfToday) {
  const CachedProject project("spoil");
  ASSERT_EQ(project.run().status, 1);
  project.change("cp out/report.json known.json");
  const auto known = project.run("--baseline known.json");
  EXPECT_TRUE(known.is_reused());
  EXPECT_EQ(known.status, 0);
  EXPECT_EQ(project.run().status, 1);
}

TEST(Cache, NeverGivesAVerdictThatTriedLess) {
  const CachedProject project("spoil");
  ASSERT_EQ(project.run("--depth full --fail-fast").status, 1);
  EXPECT_FALSE(project.run("--depth light").is_reused());
  EXPECT_FALSE(project.run("--depth full").is_reused());
  EXPECT_TRUE(project.run("--depth full --fail-fast").is_reused());
}

// Only the harness's own clock is moved, and by a file, since a variable would be a part of the key.
TEST(Cache, KeepsAVerdictForAWeek) {
  const CachedProject project("", CachedProject::kSound + std::string("env: {LD_PRELOAD: ''}\n"));
  NEEDS_TOOL(project.shell("ls /usr/lib/*/faketime/libfaketimeMT.so.1").status == 0, "libfaketime is not installed");
  project.change(R"sh(echo +0d >clock
    export NO_FAKE_STAT=1 FAKETIME_DONT_FAKE_MONOTONIC=1 FAKETIME_TIMESTAMP_FILE=$PWD/clock
    LD_PRELOAD=$(ls /usr/lib/*/faketime/libfaketimeMT.so.1) sh -ec 'for day in 0 6 8; do
      echo +${day}d >clock
      rerunproof run job --only replay --cache cache --out out >day$day
    done')sh");
  EXPECT_THAT(project.read("day6"), HasSubstr("reused"));
  EXPECT_THAT(project.read("day8"), AllOf(HasSubstr("PASS"), Not(HasSubstr("reused"))));
}

TEST(Cache, NeverKeepsDoubtNorWhatMayReachARealServer) {
  for (const auto& [script, more, cause] :
       {std::tuple("exit 1", "", "doubt"), {"", "network: true\n", "real server"}}) {
    const CachedProject project(script, CachedProject::kSound + std::string(more));
    EXPECT_THAT(project.run().notes(), AllOf(HasSubstr("not kept"), HasSubstr(cause)));
    EXPECT_EQ(entries_of(project), "");
  }
  const CachedProject project;
  EXPECT_EQ(project.run("--only recovery --budget 1ms").status, 3);
  EXPECT_EQ(entries_of(project), "");
}

TEST(Cache, IsIgnoredWithANoteIfDamaged) {
  const CachedProject project("spoil");
  ASSERT_EQ(project.run().status, 1);
  for (const char* damage : {"sed -i s/fail/pass/g", "truncate -s 0"}) {
    project.change(std::string(damage) + " cache/*/*");
    const auto result = project.run();
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.notes(), HasSubstr("damaged"));
  }
  EXPECT_TRUE(project.run().is_reused());
  project.change("rm -r cache; touch cache");
  EXPECT_THAT(project.run().notes(), HasSubstr("the cache cannot be written"));
}

TEST(Cache, IsSharedByJobsAtOnce) {
  const CachedProject project;
  project.change(
      "for n in 1 2 3; do (rerunproof run job --only replay --cache cache --out out$n && touch ok$n) & done; wait; "
      "ls ok1 ok2 ok3");
  const auto result = project.run();
  EXPECT_TRUE(result.is_reused());
  EXPECT_THAT(result.notes(), Not(HasSubstr("damaged")));
}

TEST(Cache, LeavesASecretOfTheCommandOutOfAReusedCase) {
  const CachedProject project("cat settings.ini >/dev/null; spoil");
  project.write("job/settings.ini", "password = zq81-kept-in-a-file\n");
  const std::string command =
      "rm -rf out; cd job; rerunproof run --only replay --cache ../cache --out ../out --target files:out.csv -- "
      "sh load.sh zq81-kept-in-a-file";
  ASSERT_EQ(project.shell(command).status, 1);
  EXPECT_THAT(project.shell(command).out, HasSubstr("reused from the cache"));
  EXPECT_EQ(project.shell("grep -r zq81 out cache").out, "");
}

TEST(Cache, HoldsNoSecretNorTheValuesOfARedactedRun) {
  const CachedProject project(". ./.env; echo $API_TOKEN $DB_PASSWORD; echo $API_TOKEN-$DB_PASSWORD-cell >>out.csv");
  project.write("job/.env", "DB_PASSWORD=zq81-kept-in-a-file\n");
  const std::string token = "API_TOKEN=zq81-kept-in-a-variable";
  ASSERT_EQ(project.run("--redact", token).status, 1);
  EXPECT_THAT(entries_of(project), AllOf(HasSubstr("replay"), Not(HasSubstr("-cell"))));
  EXPECT_TRUE(project.run("--redact", token).is_reused());
  ASSERT_EQ(project.run("", token).status, 1);
  EXPECT_THAT(entries_of(project), AllOf(HasSubstr("-cell"), Not(HasSubstr("zq81"))));
  EXPECT_TRUE(project.run("", token).is_reused());
  EXPECT_EQ(project.shell("grep -r zq81 out").out, "");
}

}  // namespace
}  // namespace rerunproof::test
