#include <gmock/gmock.h>

#include "model/text.h"
#include "reports/json.h"
#include "tests/support/scratch.h"

namespace rerunproof::test {
namespace {

using namespace ::testing;

void write_loader(const Scratch& scratch, const std::string& folder, bool sound) {
  scratch.write(folder + "/rerunproof.yaml",
                std::string("run: sqlite3 w.db 'create table if not exists t (id") + (sound ? " unique" : "") +
                    "); insert or replace into t values (1)'\ntargets: [{sqlite: w.db}]\n");
}

Finished check_several(const Scratch& scratch, const std::string& arguments) {
  return scratch.shell("rerunproof run --only replay " + arguments);
}

Report report_at(const Scratch& scratch, const std::string& folder) {
  return parse_report(scratch.read(folder + "/report.json"), folder);
}

TEST(Several, GiveOneVerdictWithTheWorstFirst) {
  const Scratch scratch;
  write_loader(scratch, "jobs/a/load", true);
  write_loader(scratch, "jobs/z/load", false);
  scratch.write("jobs/bad/rerunproof.yaml", "runn: x\n");
  scratch.write("jobs/dies/rerunproof.yaml", "run: 'false'\ntargets: [{sqlite: w.db}]\n");
  const Finished done = check_several(scratch, "jobs --out out");
  EXPECT_EQ(done.status, 1);
  EXPECT_THAT(done.err, HasSubstr("jobs/bad/rerunproof.yaml:1:"));
  EXPECT_THAT(scratch.read("out/summary.md"),
              ContainsRegex("`z-load` . FAIL.*`bad` . BROKEN.*`dies` . INCONCLUSIVE.*`a-load` . PASS"));
  EXPECT_THAT(scratch.read("out/junit.xml"), AllOf(HasSubstr("rerunproof.z-load"), HasSubstr("rerunproof.a-load"),
                                                   HasSubstr("runn"), HasSubstr("<failure")));
  EXPECT_EQ(scratch.shell("rerunproof replay out/z-load/cases/*").status, 1);

  EXPECT_EQ(check_several(scratch, "jobs/bad jobs/dies --out out").status, 2);
  EXPECT_EQ(check_several(scratch, "jobs/a jobs/dies --out out").status, 3);
  EXPECT_EQ(check_several(scratch, "jobs/a/load --out out").status, 0);
  EXPECT_EQ(scratch.shell("ls out/*.*").out, "out/junit.xml\nout/report.html\nout/report.json\nout/summary.md\n");
}

TEST(Several, TakeTheirOwnOutputAsTheBaseline) {
  const Scratch scratch;
  write_loader(scratch, "a/load", false);
  write_loader(scratch, "b/load", true);
  write_loader(scratch, "gone", true);
  ASSERT_EQ(check_several(scratch, "a b gone --out first").status, 1);
  EXPECT_EQ(check_several(scratch, "a/load --baseline first").status, 0);
  EXPECT_EQ(check_several(scratch, "a b --baseline first --out first").status, 0);
  EXPECT_THAT(scratch.read("first/index.html"), AllOf(HasSubstr("1 known flaw"), HasSubstr("not in this run: gone/")));

  write_loader(scratch, "c/a-load", false);
  EXPECT_EQ(check_several(scratch, "c --baseline first").status, 1) << "another pipeline's flaw excuses nothing";
  write_loader(scratch, "b/load", false);
  EXPECT_EQ(check_several(scratch, "a b --baseline first --out second").status, 1);
  EXPECT_THAT(scratch.read("second/summary.md"), ContainsRegex("`b-load` . FAIL[^\n]*1 new flaw"));
  for (const std::string baseline : {"first/a-load/report.json", "a", "absent"})
    EXPECT_THAT(check_several(scratch, "a b --baseline " + baseline).err, HasSubstr("the baseline of several"));
}

TEST(Several, AreShardedAndMerged) {
  const Scratch scratch;
  write_loader(scratch, "jobs/good", true);
  write_loader(scratch, "jobs/flawed", false);
  for (const std::string index : {"1", "2"})
    check_several(scratch, "jobs --only recovery --shard " + index + "/2 --out s" + index);
  EXPECT_EQ(scratch.shell("rerunproof merge s1 s2/index.json --out all").status, 1);
  EXPECT_EQ(report_at(scratch, "all/good").verdict, Verdict::Pass);
  EXPECT_EQ(scratch.shell("rerunproof replay all/flawed/cases/replay-1.json").status, 1);
  EXPECT_EQ(scratch.shell("rerunproof merge s1 s2 --baseline all").status, 0);
  EXPECT_EQ(scratch.shell("rerunproof merge s1").status, 2);
  EXPECT_THAT(scratch.shell("rerunproof merge s1 s2/good").err, HasSubstr("does not hold the same pipelines"));
  ASSERT_EQ(scratch.shell("sed -i 's|\"name\": \"good\"|\"name\": \"../good\"|' s?/index.json").status, 0);
  EXPECT_THAT(scratch.shell("rerunproof merge s1 s2").err, HasSubstr("is not the name of a pipeline's own folder"));
}

TEST(Several, ShareTheCacheAndTheBudget) {
  const Scratch scratch;
  write_loader(scratch, "jobs/a", true);
  write_loader(scratch, "jobs/b", true);
  ASSERT_EQ(check_several(scratch, "jobs --only recovery --cache cache").status, 0);
  ASSERT_EQ(scratch.shell("echo 'timeout: 50s' >>jobs/a/rerunproof.yaml").status, 0);
  EXPECT_EQ(check_several(scratch, "jobs --only recovery --cache cache --budget 1ms").status, 3);
  EXPECT_TRUE(report_at(scratch, "rerunproof-out/a").coverage.cut_short);
  EXPECT_THAT(scratch.read("rerunproof-out/summary.md"), ContainsRegex("`b` . PASS[^\n]*reused"));
}

TEST(Several, StopAtTheFirstFailureIfAsked) {
  const Scratch scratch;
  write_loader(scratch, "jobs/a", false);
  write_loader(scratch, "jobs/b", true);
  EXPECT_EQ(check_several(scratch, "jobs --fail-fast").status, 1);
  EXPECT_THAT(scratch.read("rerunproof-out/index.json"), HasSubstr("it was not run"));
}

TEST(Several, NeverPutTheIndexOverAUsersFileOrAmongData) {
  const Scratch scratch;
  write_loader(scratch, "a", true);
  scratch.write("b/rerunproof.yaml", "run: 'true'\ntargets: [{files: ../data/*.json}]\n");
  scratch.write("site/index.html", "mine");
  EXPECT_THAT(check_several(scratch, "a b --out site").err, HasSubstr("will not replace it"));
  EXPECT_EQ(check_several(scratch, "a --out site").status, 0);
  EXPECT_EQ(scratch.read("site/index.html"), "mine");
  EXPECT_THAT(check_several(scratch, "a b --out data").err, HasSubstr("would become a part of the target"));
  EXPECT_FALSE(std::filesystem::exists(scratch / "data"));
}

}  // namespace
}  // namespace rerunproof::test
