#include <gmock/gmock.h>
#include <unistd.h>

#include "tests/support/optional_tool.h"
#include "tests/support/scratch.h"

namespace rerunproof::test {
namespace {

using testing::HasSubstr;

// In a PID namespace, so that a signal which gets through reaches nothing but this test's own processes.
TEST(Signals, ThoseForEveryProcessOrForANameStayInTheScenario) {
  const Scratch scratch;
  const std::string unshare = std::string("unshare --pid --fork --mount-proc ") + (::geteuid() == 0 ? "" : "-r ");
  NEEDS_TOOL(scratch.shell(unshare + "true").status == 0, "needs a PID namespace");
  scratch.write("job/job.sh", R"(set -e
    sleep 100 &
    kill -TERM -1
    wait $! || test $? = 143
    pkill -x tail
    sqlite3 app.db 'create table if not exists t as select 1')");
  scratch.write("job/rerunproof.yaml", "run: sh job.sh\ntargets: [{sqlite: app.db}]\nstrict: true\ntimeout: 10s\n");
  scratch.write("test.sh", R"(test $$ = 1 || exit
    tail -f /dev/null &
    until grep -q tail /proc/$!/comm; do :; done
    cd job
    for refusal in 0 1; do RERUNPROOF_NO_NAMESPACE=$refusal rerunproof run --only replay >> ../said; echo $?; done
    kill -KILL $!; wait $!; echo $?)");
  EXPECT_EQ(scratch.shell(unshare + "sh test.sh").out, "3\n3\n137\n");
  EXPECT_THAT(scratch.read("said"), HasSubstr("signal to every process"));
  EXPECT_THAT(scratch.read("said"), HasSubstr("signal to tail"));
}

}  // namespace
}  // namespace rerunproof::test
