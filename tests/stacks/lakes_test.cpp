// Whole runs on stores that are files, but whose files are not their rows.
#include <gmock/gmock.h>

#include "tests/support/scratch.h"
#include "tests/support/stacks.h"

namespace rerunproof::test {
namespace {

using testing::HasSubstr;

class CommandWithPaths : public testing::Test {
 protected:
  Finished run(const std::string& script, const std::string& more = "") {
    folder.write("load.sh", "set -e; mkdir -p store\n" + script);
    folder.write("rerunproof.yaml", R"(run: sh load.sh {batch}
batches: [{id: a}, {id: b}]
targets:
  - command:
      paths: [store/]
      relations: {rows: "echo name; cat store/* | base64 -d; test -n \"$(ls store)\"; echo > store/zz"}
)" + more);
    return folder.shell("rerunproof run --jobs 2 --only replay,atomicity,recovery");
  }

  Scratch folder;
};

TEST_F(CommandWithPaths, PassesASoundLoadWithNoRealKill) {
  const Finished done = run("test ! -e store/zz; printf '%s1\\n%s2\\n' $1 $1 | base64 > next; mv next store/$1");
  EXPECT_EQ(done.status, 0) << done.out << done.err;
  EXPECT_THAT(folder.shell("cat rerunproof-out/report.json").out, testing::Not(HasSubstr("Every kill was a real one")));
  EXPECT_FALSE(std::filesystem::exists(folder / "store"));
}

TEST_F(CommandWithPaths, FindsHalfABatchAndDoubledRows) {
  const Finished done = run("for row in 1 2; do echo $1$row | base64 >> store/$1; done");
  EXPECT_EQ(done.status, 1) << done.out << done.err;
  for (const char* cause : {"partial-state", "doubled-rows"})
    EXPECT_THAT(folder.read("rerunproof-out/report.json"), HasSubstr(cause));
}

TEST_F(CommandWithPaths, RefusesSnapshotsAndWhatWouldHideThePaths) {
  EXPECT_THAT(run("", "      restore: x\n").err, HasSubstr("has no use beside 'paths'"));
  EXPECT_THAT(run("", "scratch: [store]\n").err, HasSubstr("covers the target 'store'"));
  EXPECT_THAT(run("", "passthrough: [store/log]\n").err, HasSubstr("lies in the target 'store'"));
}

class PyIceberg : public testing::Test {
 protected:
  void SetUp() override {
    NEEDS_PYICEBERG();
    folder.shell("cp -r " + shell_quote(SOURCE_DIR "/examples/iceberg") + " project; rm project/data/2026-03-02.csv; " +
                 "sed -i '/2026-03-02/d' project/*.yaml");
  }

  Finished shell(const std::string& script) { return folder.shell(with_pyiceberg("cd project\n" + script)); }

  Scratch folder;
};

TEST_F(PyIceberg, InitFindsTheCatalogOfACopyAndLeavesItsOriginalAlone) {
  const std::string listing = "find ../original -printf '%p %s %T@\\n' | sort";
  const Finished first = shell(
      "sed 's/03-01/02-28/' data/2026-03-01.csv > earlier.csv; cp -r . ../original; cd ../original\n"
      "python3 load.py append 2026-02-28 earlier.csv && cp -r catalog.db warehouse ../project && " +
      listing);
  ASSERT_EQ(first.status, 0) << first.err;
  const Finished done = shell("rerunproof init -- python3 load.py append 2026-03-01 data/2026-03-01.csv");
  EXPECT_EQ(done.status, 0) << done.out << done.err;
  EXPECT_THAT(folder.read("project/rerunproof.yaml"), HasSubstr("\ntargets:\n  - iceberg: catalog.db\n\n"));
  EXPECT_EQ(shell(listing).out, first.out);
}

TEST_F(PyIceberg, AnOverwriteByFilterPassesAlthoughDeadFilesStay) {
  const Finished done = shell("rerunproof run fixed.yaml --only replay,atomicity");
  EXPECT_EQ(done.status, 0) << done.out << done.err;
}

}  // namespace
}  // namespace rerunproof::test
