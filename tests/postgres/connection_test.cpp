// The `connection` check on PostgreSQL.
#include "tests/postgres/fixture.h"

namespace rerunproof::test {
namespace {

class DroppedConnection : public WithPostgres {
 protected:
  static std::string example(const std::string& twin) {
    return SOURCE_DIR "/examples/psql/reconnect." + twin + ".yaml --only connection --depth light --jobs 1";
  }
};

TEST_F(DroppedConnection, ACommitThatIsMadeAgainAfterItsReplyWasLostIsCaughtAndReplayed) {
  const Report report = check(example("broken"), 1);
  const Finding& finding = result_of(report, "connection").findings.at(0);
  EXPECT_EQ(finding.cause, "repeated-request");
  EXPECT_EQ(finding.relation, "order_log");
  EXPECT_THAT(finding.steps, testing::Contains(testing::HasSubstr("before the reply to COMMIT #1: exited 0")));
  EXPECT_EQ(folder.shell("rerunproof replay ../out/" + finding.case_file).status, 1);
}

TEST_F(DroppedConnection, ARetryThatLooksAgainPasses) {
  const Report report = check(example("fixed"), 0);
  EXPECT_GE(result_of(report, "connection").cases, 10U);
}

TEST_F(DroppedConnection, AFailureThatIsPassedOverIsCaught) {
  const Report report = check(
      "--only connection --depth light --jobs 1 --target postgres:throwaway -- sh -c "
      "'psql -Xqc \"create table if not exists t as select 1 as a\"; true'",
      1);
  EXPECT_EQ(result_of(report, "connection").findings.at(0).cause, "ignored-failure");
}

}  // namespace
}  // namespace rerunproof::test
