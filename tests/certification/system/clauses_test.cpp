#include "tests/certification/system/certified.h"

namespace rerunproof::test {
namespace {
using namespace testing;

struct Breach {
  std::string twin;
  unsigned clause;
  std::string check;
};

void PrintTo(const Breach& breach, std::ostream* out) { *out << "clause " << breach.clause; }

class BrokenPublisher : public TestWithParam<Breach> {};

TEST_P(BrokenPublisher, FailsItsClause) {
  const ReferenceCopy copy("certify.yaml");
  copy.use_twin(GetParam().twin);
  // These two may first break another clause: an undone commit makes its notice early, and a retry is a replay too.
  const std::string stop =
      GetParam().check == "power-loss" || GetParam().twin == std::string("silent-replay") ? "" : "--fail-fast ";
  const Finished run = copy.rerunproof("certify", stop + "--jobs 1 --cases 1 --only " + GetParam().check);
  ASSERT_EQ(run.status, 1) << run.out << run.err;
  EXPECT_EQ(certificate_in(copy).grade.clauses.at(GetParam().clause - 1).status, Status::Fail) << run.out;
}

INSTANTIATE_TEST_SUITE_P(Clauses, BrokenPublisher,
                         ValuesIn(std::vector<Breach>{{"folder-scan", 1, "model"},
                                                      {"trusts-paths", 2, "model"},
                                                      {"trusts-counts", 2, "model"},
                                                      {"optional-dataset", 2, "model"},
                                                      {"silent-replay", 3, "model"},
                                                      {"short-ledger", 3, "model"},
                                                      {"ledger-by-id", 4, "model"},
                                                      {"last-write-wins", 5, "model"},
                                                      {"cuts-text", 5, "model"},
                                                      {"short-history", 6, "model"},
                                                      {"rewinding-watermark", 7, "model"},
                                                      {"wall-clock", 8, "determinism"},
                                                      {"commits-in-pages", 9, "model"},
                                                      {"stale-lock", 10, "model"},
                                                      {"republish", 11, "side-effect"},
                                                      {"notifies-early", 11, "recovery"},
                                                      {"notice-in-transaction", 11, "side-effect"},
                                                      {"false-success", 12, "io-error"},
                                                      {"read-before-lock", 13, "overlap"},
                                                      {"load-date", 14, "clock"},
                                                      {"rebuilds-on-drift", 15, "schema-drift"},
                                                      {"no-sync", 16, "power-loss"}}),
                         [](const auto& one) { return as_test_name(one.param.twin); });

TEST(FailFast, LeavesTheRestOfACheckUnplayed) {
  const ReferenceCopy copy("certify.yaml");
  copy.use_twin("drops-last-record");
  ASSERT_EQ(copy.rerunproof("certify", "--only model --fail-fast --jobs 1 --cases 2").status, 1);
  const CheckResult model = *find_check(copy.report(), "model");
  EXPECT_LT(model.cases, 5U);
  EXPECT_THAT(model.reason.value_or(""), testing::HasSubstr("the run stopped"));
  EXPECT_THAT(certificate_in(copy).sizes, IsEmpty());
}

TEST(IdempotentButWrong, PassesRunOnItsFixedBatchesAndFailsCertify) {
  const ReferenceCopy fixed("demo.yaml");
  fixed.use_twin("drops-last-record");
  const Finished run = fixed.rerunproof("run");
  EXPECT_EQ(run.status, 0) << run.out << run.err;

  const ReferenceCopy copy("certify.yaml");
  copy.use_twin("drops-last-record");
  ASSERT_EQ(copy.rerunproof("certify", "--cases 1 --only model").status, 1);
  EXPECT_EQ(certificate_in(copy).grade.clauses.at(4).status, Status::Fail);
  const Finding finding = find_check(copy.report(), "model")->findings.front();
  EXPECT_EQ(finding.steps.size(), 1U);
  EXPECT_EQ(finding.diff.missing, 1U);
  EXPECT_EQ(copy.shell("rerunproof replay out/" + finding.case_file).status, 1);
}

TEST(IdlePublisher, EarnsNoLevelWhetherItSucceedsOrRefuses) {
  for (const std::string program : {"true", "false"}) {
    const ReferenceCopy copy("certify.yaml");
    copy.edit("[reference-pipeline,", "['" + program + "',");
    EXPECT_EQ(copy.rerunproof("certify").status, 3);
    EXPECT_EQ(certificate_in(copy).grade.level, Level::None);
  }
}

}  // namespace
}  // namespace rerunproof::test
