// A scenario of which nothing can be said is no passed case.
#include "tests/run/project.h"

namespace rerunproof::test {
namespace {

using testing::HasSubstr;

// The pipeline fails on a batch whose forerunner is missing. `order` says whether it finds out before it writes.
Checked run_in_order(const std::string& order) {
  const Project project;
  project.write("task.sh",
                "set -e\nbatch=$1\n"
                "write() { sqlite3 app.db \"insert or ignore into t values ($batch)\"; }\n"
                "verify() { [ -n \"$(sqlite3 app.db \"select 1 from t where id = $batch - 1\")\" ]; }\n" +
                    order);
  return project.run_config(
      "setup: sqlite3 app.db 'create table t(id primary key); insert into t values (0)'\nrun: sh task.sh {batch}\n"
      "targets: [{sqlite: app.db}]\nbatches: [{id: '1'}, {id: '2'}]\npromises: {on_late: reject}",
      "--jobs 1 --only late-batch");
}

TEST(NotJudged, ACheckWithNothingJudgedIsInconclusive) {
  const Checked checked = run_in_order("write; verify");
  EXPECT_EQ(checked.status, 3) << checked.out;
  const CheckResult& result = checked.check("late-batch");
  EXPECT_EQ(result.cases, 0U);
  EXPECT_EQ(result.not_judged, 1U);
  EXPECT_THAT(result.reason, testing::Optional(HasSubstr("no scenario could be judged")));
}

TEST(NotJudged, ARefusalIsJudged) {
  const Checked checked = run_in_order("verify; write");
  EXPECT_EQ(checked.status, 0) << checked.out;
  EXPECT_EQ(checked.check("late-batch").not_judged, 0U);
}

}  // namespace
}  // namespace rerunproof::test
