// One retry stands for every state that it cannot tell apart, and for no other.
#include "tests/run/project.h"
#include "tests/support/optional_tool.h"

namespace rerunproof::test {
namespace {

constexpr const char* kPublish = "mv .next out.csv\n";

Checked recovery_of(const std::string& script) {
  const Project project;
  project.write("job.sh", "set -e\n" + script);
  return project.run("--only recovery --jobs 1 --target out.csv -- sh job.sh");
}

TEST(Footprint, ALogAndAFileWrittenAsideCostNoRetryForEachWrite) {
  const Checked checked = recovery_of(
      std::string("echo id > .next\nfor n in $(seq 40); do echo $n >> run.log; echo $n >> .next; done\n") + kPublish);
  EXPECT_EQ(checked.status, 0) << checked.out;
  EXPECT_GT(checked.report.coverage.points, 160U);
  EXPECT_LT(checked.report.coverage.pipeline_runs, 40U);
}

// Each is wrong only if the retry finds exactly two of the three leftovers.
TEST(Footprint, WhateverTheRetryLooksAtTellsStatesApart) {
  for (const char* count :
       {"$(wc -l < /tmp/w/log)", "$(($(stat -c %s /tmp/w/log) / 2))", "$(($(ls /tmp/w | wc -l) - 1))",
        "$(test -e /tmp/w/2 && test ! -e /tmp/w/3 && echo 2 || echo 0)"}) {
    const Checked checked = recovery_of(std::string("mkdir -p /tmp/w; : >> /tmp/w/log\nfound=") + count +
                                        "\nfor n in 1 2 3; do echo x >> /tmp/w/log; : > /tmp/w/$n; done\n"
                                        "printf 'id\\n%s\\n' $((found == 2)) > .next\nrm -r /tmp/w\n" +
                                        kPublish);
    EXPECT_EQ(checked.check("recovery").status, Status::Fail) << count;
  }
}

TEST(Footprint, ARetryThatUsesTheLengthOfWhatItAppendsToIsTriedAtEachLength) {
  const Project project;
  project.write("job.py", R"(import os
with open("progress", "a", buffering=1) as progress:
    start = progress.tell() // 2
    open("count", "w").write(str(start))
    for _ in range(start, 6):
        progress.write("x\n")
open(".next", "w").write("id\n%d\n" % (start == int(os.sys.argv[1])))
os.replace(".next", "out.csv"))");
  const std::string command = "--only recovery --jobs 1 --target out.csv -- python3 job.py ";
  EXPECT_EQ(project.run(command + "4").check("recovery").status, Status::Fail);
  EXPECT_EQ(project.run(command + "9").check("recovery").status, Status::Pass);
}

TEST(Footprint, AFileThatIsAppendedToAndClearedIsTriedAtEachLength) {
  const Project project;
  project.write("trail", "");
  project.write("job.sh",
                std::string(R"sh([ "$(python3 -IS -c 'print(open("trail", "a").tell() // 2)')" != $1 ] || exit 1
: > trail; for n in 1 2 3 4; do echo x >> trail; done; : > trail
printf 'id\n1\n' > .next
)sh") + kPublish);
  const std::string command = "--only recovery --jobs 1 --target out.csv -- sh job.sh ";
  EXPECT_EQ(project.run(command + "2").check("recovery").status, Status::Fail);
  EXPECT_EQ(project.run(command + "9").check("recovery").status, Status::Pass);
}

TEST(Footprint, TheLengthsOfALogAreNamedAsASample) {
  const Project project;
  project.write(
      "job.sh",
      std::string("for n in 1 2 3 4 5 6; do echo x >> job.log; done; echo id > .next; echo 1 >> .next\n") + kPublish);
  const Checked checked = project.run("--only recovery --jobs 1 --target out.csv -- sh job.sh");
  EXPECT_EQ(checked.status, 0) << checked.out;
  EXPECT_THAT(checked.notes(), testing::HasSubstr("a sample of the lengths of job.log"));
}

TEST(Footprint, WhatARetryOnlyAppendedToIsRightForTheNextBatch) {
  const Project project;
  project.write("job.sh", R"sh(set -e
    test $1 = 1 || test "$(wc -l < run.log)" != 5
    for n in 1 2 3; do echo $n >> run.log; done
    printf 'id\n%s\n' $1 > .next; mv .next out.csv)sh");
  const Checked checked = project.run_config(
      "run: sh job.sh {batch}\ntargets: [{files: out.csv}]\nbatches: [{id: 1}, {id: 2}]", "--only recovery");
  EXPECT_EQ(checked.finding("recovery").cause, "stuck");
}

TEST(Footprint, AMappedFileThatARetryOnlyClearsAwayCostsNothing) {
  const Project project;
  project.write("job.py", R"(import contextlib, mmap, os, sys
with contextlib.suppress(FileNotFoundError):
    if sys.argv[1] == "reads": open("/tmp/counters", "rb").read(1)
    os.unlink("/tmp/counters")
file = os.open("/tmp/counters", os.O_RDWR | os.O_CREAT); os.ftruncate(file, 1)
counters, aside = mmap.mmap(file, 1), os.open(".next", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
for n in range(30):
    counters[0] = n
    os.write(aside, b"%d\n" % n)
os.replace(".next", "out.csv"); os.unlink("/tmp/counters"))");
  const auto runs = [&](const std::string& how) {
    const Checked checked =
        project.run("--only recovery --jobs 1 --depth light --target out.csv -- python3 -S job.py " + how);
    EXPECT_EQ(checked.status, 0) << checked.out;
    return checked.report.coverage.pipeline_runs;
  };
  EXPECT_LT(runs("clears"), 20U);
  EXPECT_GT(runs("reads"), 30U);
}

// Each JVM makes a counter file under another name, which a kill leaves empty or at its full length.
Checked recovery_among_jvms(const std::string& is_wrong) {
  const Project project;
  project.write("job.sh", "printf 'id\\n%s\\n' $((" + is_wrong +
                              ")) > .next\nfor n in 1 2 3 4 5; do java -version || exit; done\n" + kPublish);
  return project.run("--only recovery --jobs 1 --depth light --target out.csv -- sh job.sh");
}

TEST(Footprint, TheCountersThatAJvmClearsAwayCostNoRetry) {
  NEEDS_TOOL(Scratch().shell("command -v java").status == 0, "needs java");
  const Checked checked = recovery_among_jvms("0");
  EXPECT_EQ(checked.status, 0) << checked.out;
  EXPECT_LT(checked.report.coverage.pipeline_runs, 15U);
}

TEST(Footprint, CountersThatThePipelineItselfLooksAtTellStatesApart) {
  NEEDS_TOOL(Scratch().shell("command -v java").status == 0, "needs java");
  for (const char* is_wrong :
       {"$(ls /tmp/hsperfdata_* | wc -l) > 0", "$(find /tmp/hsperfdata_* -type f -empty | wc -l) > 0"})
    EXPECT_EQ(recovery_among_jvms(is_wrong).check("recovery").status, Status::Fail) << is_wrong;
}

// Makes the calls that lz4-java makes as it loads, among twenty other temporary files.
Checked recovery_beside_lz4(const std::string& before_loading, const std::string& after_loading) {
  const Project project;
  project.write("job.py", R"(import os
def names(start): return [name for name in os.listdir("/tmp") if name.startswith(start)]
is_wrong = False
)" + before_loading + R"(
old = names("liblz4-java-")
lock = "/tmp/liblz4-java-%d.so.lck" % os.getpid()
open(lock, "x").close()
)" + after_loading + R"(
for n in range(20): os.mkdir("/tmp/work-%d-%d" % (os.getpid(), n))
open(".next", "w").write("id\n%d\n" % is_wrong); os.replace(".next", "out.csv")
for n in range(20): os.rmdir("/tmp/work-%d-%d" % (os.getpid(), n))
os.unlink(lock))");
  return project.run("--only recovery --jobs 1 --depth light --target out.csv -- python3 -S job.py");
}

TEST(Footprint, TheListingThatLz4JavaMakesShowsOnlyItsOwnNames) {
  const Checked checked = recovery_beside_lz4("", "");
  EXPECT_EQ(checked.status, 0) << checked.out;
  EXPECT_LT(checked.report.coverage.pipeline_runs, 30U);
  EXPECT_EQ(recovery_beside_lz4("", "is_wrong = old != []").check("recovery").status, Status::Fail);
}

TEST(Footprint, AListingJustBeforeOrAfterLz4JavasShowsEveryName) {
  const std::string counts = R"(is_wrong = len(names("work-")) == 7)";
  EXPECT_EQ(recovery_beside_lz4(counts, "").check("recovery").status, Status::Fail);
  EXPECT_EQ(recovery_beside_lz4("", counts).check("recovery").status, Status::Fail);
}

}  // namespace
}  // namespace rerunproof::test
