#include <gmock/gmock.h>

#include "reports/json.h"
#include "tests/reports/samples.h"
#include "tests/support/scratch.h"

namespace rerunproof::test {
namespace {

using namespace ::testing;

const std::string kRun = "rerunproof run --jobs 1 --only replay ";
const std::string kLoad = "sqlite3 shop.db 'create table if not exists t (id primary key); replace into t values (1)'";

class OutputFolder : public Test {
 protected:
  void configure(const std::string& run, const std::string& more = "targets: {sqlite: shop.db}\n") const {
    scratch_.write("load.sh", "set -e\n" + run + "\n");
    scratch_.write("rerunproof.yaml", "run: sh load.sh\n" + more);
  }

  // Fills a folder as a run would, without the wait.
  void publish(const Report& report, const std::string& out) const {
    scratch_.write("../earlier.json", render_json(report));
    ASSERT_EQ(scratch_.shell("rerunproof merge ../earlier.json --out " + out).err, "");
  }

  std::string listing(const std::string& folder) const { return scratch_.shell("cd " + folder + " && echo *").out; }

  Scratch scratch_;
};

TEST_F(OutputFolder, ThePipelineGetsTheUsersFilesThereAndNotTheHarnesss) {
  configure(
      "test ! -e build/report.json; test ! -e build/workspaces/replay-1; test ! -e rerunproof-out\n"
      "test -e build/cases/mine.json; test -e build/workspaces/mine\n"
      "sqlite3 build/shop.db 'create table if not exists t (id primary key); replace into t values (1)'",
      "targets: {sqlite: build/shop.db}\n");
  publish(passing_report(), "build");
  publish(passing_report(), "rerunproof-out/older");
  for (const char* file : {"cases/mine.json", "workspaces/mine", "workspaces/replay-1/file"})
    scratch_.write(std::string("build/") + file, "{}");
  // The real table has no key, so only a run that gets it finds the doubled rows.
  const Finished done = scratch_.shell("sqlite3 build/shop.db 'create table t (id)' && " + kRun + "--out build");
  EXPECT_EQ(done.status, 1) << done.out << done.err;
  EXPECT_EQ(scratch_.read("build/cases/mine.json"), "{}");
}

TEST_F(OutputFolder, AUsersFileInTheDefaultFolderIsCopiedToo) {
  configure("test -e rerunproof-out/rates.csv; test ! -e rerunproof-out/report.json; " + kLoad);
  publish(passing_report(), "rerunproof-out");
  scratch_.write("rerunproof-out/rates.csv", "");
  const Finished done = scratch_.shell(kRun + "--out ../elsewhere");
  EXPECT_EQ(done.status, 0) << done.out << done.err;
}

TEST_F(OutputFolder, AUsersFileIsNeverReplaced) {
  configure(kLoad);
  scratch_.write("r.json", render_json(passing_report()));
  const auto expect_refusal = [&](const std::string& command, const std::string& file) {
    scratch_.write("out/" + file, R"({"schema_version": 1, "payload": "e30="})");
    const Finished done = scratch_.shell("rerunproof " + command);
    EXPECT_EQ(done.status, 2) << command << " " << file;
    EXPECT_THAT(done.err, HasSubstr("out/" + file + ": rerunproof did not write this"));
    EXPECT_EQ(scratch_.shell("find out -type f -exec cat {} + && rm -r out").out,
              R"({"schema_version": 1, "payload": "e30="})");
  };
  for (const char* file : {"report.json", "report.html", "junit.xml", "summary.md"}) {
    expect_refusal("run --out out", file);
    expect_refusal("merge r.json --out out", file);
  }
  expect_refusal("demo --out out", "broken/summary.md");
  expect_refusal("demo --out out", "pipeline/rerunproof.yaml");
  expect_refusal("generate man --out out/notes", "notes");
  EXPECT_EQ(scratch_.shell("rerunproof generate man --out a.1 && rerunproof generate man --out a.1").status, 0);
  EXPECT_EQ(scratch_.shell("mkdir out && ln -s ../r.json out/report.json && " + kRun + "--out out").status, 2);
  EXPECT_EQ(scratch_.shell("test -L out/report.json").status, 0);
}

TEST_F(OutputFolder, OneThatCannotWorkIsRefusedBeforeAnyRun) {
  configure("false", "targets: [{files: lake}, {files: 'api/**/*.json'}]\nbatches: {id: 1, input: in}\n");
  for (const char* file : {"in/a.csv", "a/cases", "b/workspaces"}) scratch_.write(file, "");
  for (const auto& [arguments, cause] :
       std::map<std::string, std::string>{{"--out lake/checks", "a part of the target lake"},
                                          {"--out api", "a part of the target api/**/*.json"},
                                          {"--out in", "a part of the input in"},
                                          {"--out a", "a/cases: cannot write"},
                                          {"--out b --keep", "b/workspaces: cannot write"}}) {
    const Finished done = scratch_.shell(kRun + arguments);
    EXPECT_EQ(done.status, 2) << arguments;
    EXPECT_THAT(done.err, HasSubstr(cause));
  }
}

TEST_F(OutputFolder, NoOlderVerdictOutlivesACommandThatGivesNone) {
  configure("sleep 30");
  scratch_.write("out/cases/replay-1.json", read_file(SOURCE_DIR "/tests/run/fixtures/case-1.json"));
  scratch_.write("out/notes.txt", "");
  for (const std::string& command :
       {kRun + "absent.yaml --out out", kRun + "--depth deep --out out",
        std::string("rerunproof merge absent.json --out out"), std::string("rerunproof certify . --out out"),
        kRun + "--out out 2>../log & until test -s ../log; do sleep 0.05; done; kill $!; wait $!"}) {
    publish(passing_report(), "out");
    EXPECT_NE(scratch_.shell(command).status, 0) << command;
    EXPECT_EQ(listing("out"), "cases notes.txt\n") << command;
  }
  EXPECT_EQ(listing("out/cases"), "replay-1.json\n");
}

TEST_F(OutputFolder, ABaselineInItOutlivesACommandThatGivesNoVerdict) {
  publish(failing_report(), "out");
  const std::string options = " --baseline out/report.json --out ./out/";
  EXPECT_EQ(scratch_.shell(kRun + "absent.yaml" + options).status, 2);
  EXPECT_EQ(listing("out"), "report.baseline.json\n");
  const Finished done = scratch_.shell("rerunproof merge ../earlier.json" + options);
  EXPECT_EQ(done.status, 0) << done.err;
  EXPECT_THAT(done.out, HasSubstr("[known]"));
  EXPECT_EQ(listing("out"), "junit.xml report.html report.json summary.md\n");
}

TEST_F(OutputFolder, AReportOfTheFirstReleaseIsTheHarnesssOwn) {
  scratch_.write("out/report.json", read_file(SOURCE_DIR "/tests/gate/report-version-1.json"));
  publish(passing_report(), "out");
  EXPECT_EQ(parse_report(scratch_.read("out/report.json"), "").verdict, Verdict::Pass);
}

TEST_F(OutputFolder, EveryCommandFailsIfItsOutputIsLost) {
  scratch_.write("a.csv", "id\n1\n");
  scratch_.write("b.csv", "id\n2\n");
  scratch_.write("r.json", render_json(passing_report()));
  for (const std::string command : {"checksum a.csv", "diff a.csv a.csv", "diff a.csv b.csv", "generate zsh",
                                    "report r.json", "--version", "run --help"}) {
    for (const char* sink : {" >/dev/full", " >&-"})
      EXPECT_EQ(scratch_.shell("rerunproof " + command + sink).status, 3) << command << sink;
  }
}

using Options = OutputFolder;

TEST_F(Options, StrictMakesABlindSpotExit3AndThePrintedLineAcceptsIt) {
  configure(kLoad, "targets: [{sqlite: shop.db}, {sqlite: shpo.db}]\n");
  const Finished strict = scratch_.shell(kRun + "--strict");
  ASSERT_EQ(strict.status, 3) << strict.out << strict.err;
  const Finished accepted = scratch_.shell(
      "rerunproof report rerunproof-out/report.json | sed -n 's/^ *blind_spots:/blind_spots:/p' >>rerunproof.yaml && " +
      kRun + "--strict");
  EXPECT_EQ(accepted.status, 0) << accepted.out << accepted.err;
  EXPECT_THAT(accepted.out, HasSubstr("1 accepted blind spot"));
  EXPECT_THAT(scratch_.read("rerunproof-out/summary.md"),
              HasSubstr("shpo.db accepted as a blind spot: why it is harmless"));
}

TEST_F(Options, ARunIsStrictUnlessTheConfigOrTheCommandLineSaysOtherwise) {
  const std::string targets = "targets: [{sqlite: shop.db}, {sqlite: shpo.db}]\n";
  configure(kLoad, targets);
  EXPECT_EQ(scratch_.shell(kRun).status, 3);
  EXPECT_EQ(scratch_.shell(kRun + "--no-strict").status, 0);
  EXPECT_EQ(scratch_.shell(kRun + "--strict --no-strict").status, 2);
  const std::string direct = "--target a.db --target b.db -- sqlite3 a.db 'create table if not exists t as select 1'";
  EXPECT_EQ(scratch_.shell(kRun + direct).status, 3);
  EXPECT_EQ(scratch_.shell(kRun + "--no-strict " + direct).status, 0);
  configure(kLoad, targets + "strict: false\n");
  EXPECT_EQ(scratch_.shell(kRun).status, 0);
  EXPECT_EQ(scratch_.shell(kRun + "--strict").status, 3);
}

TEST_F(Options, MergeTakesStrictToo) {
  Report report = passing_report();
  report.blind_spots = {{"127.0.0.1:9000"}};
  scratch_.write("r.json", render_json(report));
  EXPECT_EQ(scratch_.shell("rerunproof merge r.json").status, 0);
  EXPECT_EQ(scratch_.shell("rerunproof merge r.json --strict").status, 3);
}

TEST_F(Options, TheCommandLinesDepthOutranksTheConfigs) {
  configure(kLoad, "targets: {sqlite: shop.db}\ndepth: light\n");
  for (const auto& [arguments, is_light] :
       std::map<std::string, bool>{{"--shard 1/2", true}, {"--depth full", false}, {"--exhaustive", false}}) {
    scratch_.shell(kRun + arguments);
    EXPECT_EQ(parse_report(scratch_.read("rerunproof-out/report.json"), "").coverage.light, is_light) << arguments;
  }
}

}  // namespace
}  // namespace rerunproof::test
