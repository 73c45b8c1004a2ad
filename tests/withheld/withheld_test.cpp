// What the sandbox keeps from a pipeline, or leaves uncompared, never decides a verdict in silence.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/file.h>

#include <filesystem>
#include "model/text.h"
#include "reports/json.h"
#include "tests/support/optional_tool.h"
#include "tests/support/scratch.h"

namespace rerunproof::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const std::string kFill = "\nsqlite3 app.db 'create table if not exists t as select 1'\n";

// The parameter is the value of RERUNPROOF_NO_NAMESPACE.
class Withheld : public testing::TestWithParam<std::string> {
 protected:
  // Gives the exit status. `before` may pipe or redirect into the harness.
  int check(const std::string& script, const std::string& config = "", const std::string& before = "",
            const std::string& checks = "replay") {
    project_.write("job.sh", "set -e\n" + script);
    project_.write("rerunproof.yaml", "run: sh job.sh {batch}\ntargets: [{sqlite: app.db}]\ntimeout: 20s\n" + config);
    const Finished run = project_.shell("export RERUNPROOF_NO_NAMESPACE=" + GetParam() + "; " + before +
                                        " rerunproof run --jobs 2 --depth light --only " + checks);
    said_ = script + run.out + run.err;
    spots_.clear();
    for (const BlindSpot& spot : parse_report(project_.read("rerunproof-out/report.json"), "report").blind_spots)
      spots_.push_back(spot.name);
    return run.status;
  }

  // A real folder that the pipeline's own /tmp hides.
  std::string make_drop() {
    drop_ = trim(
        project_.shell("d=$(mktemp -d /tmp/drop-XXXXXX); mkdir $d/b; seq 2 | tee $d/a.csv >$d/b/b.csv; echo $d").out);
    return drop_;
  }
  void TearDown() override {
    if (!drop_.empty()) std::filesystem::remove_all(drop_);
  }

  Scratch project_;
  std::string drop_;
  std::string said_;
  std::vector<std::string> spots_;
};

INSTANTIATE_TEST_SUITE_P(WithAndWithoutNamespaces, Withheld, testing::Values("0", "1"));

TEST_P(Withheld, StandardInputThatIsUsedIsABlindSpot) {
  project_.write("a.csv", "1\n");
  for (const char* use : {"cat", "exec 3<&0 </dev/null; cat <&3", "if [ -p /dev/stdin ]; then cat; fi"}) {
    EXPECT_EQ(check(use + kFill, "", "<a.csv"), 3) << said_;
    EXPECT_THAT(spots_, ElementsAre("standard input"));
  }
  EXPECT_EQ(check("cat" + kFill, "", "echo 1 |"), 3) << said_;
}

TEST_P(Withheld, StandardInputThatIsUnusedOrEmptyIsNone) {
  EXPECT_EQ(check("cat" + kFill), 0) << said_;
  const std::string never_closed = "[ -p ../open ] || mkfifo ../open; <>../open";
  EXPECT_EQ(check("echo 1 | cat /dev/stdin" + kFill, "", never_closed), 0) << said_;
  EXPECT_EQ(check("cat" + kFill, "", never_closed), 3) << said_;
}

TEST_P(Withheld, AFolderUnderTmpThatTheScriptNamesIsSeen) {
  const std::string load =
      kFill + "for f in " + make_drop() + "/*.csv; do [ ! -e $f ] || sqlite3 app.db \".import $f t\"; done";
  EXPECT_EQ(check(load), 1) << said_;
  EXPECT_EQ(check(kFill + "test -s " + drop_ + "/a.csv; rm -rf " + drop_ + "/b"), 0) << said_;
  EXPECT_TRUE(std::filesystem::exists(drop_ + "/b/b.csv"));
}

TEST_P(Withheld, InputUnderTmpWhoseNameIsComputedIsABlindSpot) {
  const std::string start = kFill + "t=/tmp; d=$t" + make_drop().substr(4) + "\n";
  EXPECT_EQ(check(start + "[ $1 = a ] || cat $d/*.csv || :", "batches: [{id: a}, {id: b}]"), 3) << said_;
  EXPECT_THAT(spots_, ElementsAre(drop_));
  EXPECT_EQ(check(start + "mkdir -p $d; cat $d/*.csv || :"), 3) << said_;
  EXPECT_THAT(spots_, ElementsAre(drop_ + "/a.csv"));
  EXPECT_EQ(check(start + "mkdir -p $d; echo 3 >$d/a.csv; cat $d/*.csv"), 0) << "only left over\n" << said_;
  EXPECT_EQ(check(start + "cat $d/*.csv", "env: {DROP: " + drop_ + "}"), 0) << said_;
}

TEST_P(Withheld, ADataFileOutsideTheTargetsThatARerunChangesIsABlindSpot) {
  EXPECT_EQ(check(kFill + "seq 2 >>../orders.csv"), 3) << said_;
  EXPECT_THAT(spots_, ElementsAre(testing::EndsWith("/orders.csv")));
  EXPECT_EQ(check("if [ ! -s app.db ]; then seq 2 >orders.csv; fi" + kFill + "seq 9 >>order_history.csv"), 3) << said_;
  EXPECT_THAT(spots_, ElementsAre("order_history.csv"));
  EXPECT_EQ(check(kFill + "[ -e orders.csv ] || { echo 1; echo 2; } >orders.csv"), 3) << said_;
  EXPECT_THAT(said_, HasSubstr("retry"));
  EXPECT_EQ(check(kFill + "mkdir -p out; n=$(ls out | wc -l); seq 2 >out/part-$n.csv"), 3) << said_;
  EXPECT_THAT(spots_, testing::Contains("out/*.csv"));
}

TEST_P(Withheld, LogsLedgersStagingAndSoundExportsAreNone) {
  const std::string script = R"(
    if [ -s app.db ]; then : >staging.csv; else seq 9 >staging.csv; fi
    seq 9 >>run_log.csv; echo $1 >>ledger.csv; date +%s%N >>timings.csv; seq 9 >>listed.csv; seq 9 >orders.csv)";
  EXPECT_EQ(check(script + kFill, "scratch: [listed.csv]"), 0) << said_;
  EXPECT_THAT(spots_, IsEmpty());
}

TEST_P(Withheld, NoLockIsTakenOnARealFileOrFolder) {
  project_.shell("mkdir -p ../landing/sub; echo 1 >../landing/sub/a");
  const Descriptor folder(::open((project_.path() / "../landing").c_str(), O_RDONLY | O_CLOEXEC));
  const Descriptor file(::open((project_.path() / "../landing/sub/a").c_str(), O_RDWR | O_CLOEXEC));
  const struct flock whole = {.l_type = F_WRLCK};
  ASSERT_EQ(::flock(folder.get(), LOCK_EX) | ::flock(file.get(), LOCK_EX) | ::fcntl(file.get(), F_OFD_SETLK, &whole),
            0);
  const std::string shares =
      "python3 -Sc 'import fcntl; fcntl.lockf(0, fcntl.LOCK_SH | fcntl.LOCK_NB)' <../landing/sub/a";
  EXPECT_EQ(check(shares + kFill), 0) << said_;
  const std::string locks = R"script(
    exec 8<../landing 9<../landing/sub/a; flock -n 8; flock -n 9
    if flock -n 7 7<../landing || flock -n 7 7<../landing/sub/a; then echo taken twice; exit 1; fi
    test "$(find ../landing -type f -exec cat {} +)" = 1)script";
  EXPECT_EQ(check(locks + kFill, "", "", "replay,recovery"), 0) << said_;
}

TEST_P(Withheld, EveryWaitEndsAtItsDeadlineUnderAMovedClock) {
  for (const std::string at : {"2020-03-09", "2090-03-09"})
    EXPECT_EQ(check(shell_quote(WAITER) + kFill, "batches: [{id: a, at: " + at + "T12:00:00Z}]"), 0) << said_;
}

TEST_P(Withheld, AProgramWithItsOwnAllocatorStartsUnderAMovedClock) {
  NEEDS_TOOL(std::filesystem::exists("/usr/bin/redis-cli"),
             "Debian's redis-cli, which uses jemalloc, is not installed");
  EXPECT_EQ(check(std::string("/usr/bin/redis-cli --version") + kFill, "batches: [{id: a, at: 2090-03-09T12:00:00Z}]"),
            0)
      << said_;
}

}  // namespace
}  // namespace rerunproof::test
