#include <gmock/gmock.h>

#include "reports/certificate_views.h"
#include "tests/certification/mapping.h"

namespace rerunproof::test {
namespace {
using namespace testing;

class Grading : public Test {
 protected:
  Grading() {
    for (const std::string& id : split("determinism replay atomicity recovery watermark raw-damage id-reuse late-batch "
                                       "sequences rebatch isolation clock interrupt io-error side-effect overlap "
                                       "schema-drift power-loss model",
                                       ' ')) {
      report.checks.push_back({.id = id, .status = Status::Pass, .cases = 30, .planned = 30});
    }
  }
  CheckResult& check(const std::string& id) { return *std::ranges::find(report.checks, id, &CheckResult::id); }
  void fail(const std::string& id, const std::string& cause) {
    check(id).status = Status::Fail;
    check(id).findings.push_back({.cause = cause, .summary = "<script>"});
  }
  Level level() const { return grade(config, report, cases).level; }
  Status clause(unsigned number) const { return grade(config, report, cases).clauses.at(number - 1).status; }

  unsigned cases = kCertifyCases;
  Config config = parsed(reference_config());
  Report report{.coverage = {.points = 9, .points_covered = 9}};
};

TEST_F(Grading, EveryCheckIsNeededForTheTopLevel) {
  EXPECT_EQ(level(), Level::Hardened);
  for (CheckResult& one : report.checks) {
    for (const Status status : {Status::Skipped, Status::Inconclusive, Status::Waived, Status::Fail}) {
      one.status = status;
      EXPECT_NE(level(), Level::Hardened) << one.id;
    }
    one.status = Status::Pass;
    ++one.planned;
    EXPECT_NE(level(), Level::Hardened) << one.id;
    --one.planned;
  }
}

TEST_F(Grading, AFindingCostsTheLevelOfItsClause) {
  fail("overlap", "race");
  EXPECT_EQ(level(), Level::CrashSafe);
  fail("model", "partial-state");
  fail("watermark", "watermark-ahead");
  EXPECT_EQ(level(), Level::ReplaySafe);
  EXPECT_EQ(clause(9), Status::Fail);
  EXPECT_EQ(clause(7), Status::Pass);
  fail("model", "wrong-history");
  EXPECT_EQ(level(), Level::None);
  EXPECT_EQ(clause(6), Status::Fail);
  EXPECT_EQ(clause(5), Status::Inconclusive);
}

TEST_F(Grading, AWaiverABudgetFewScenariosOrMissedPointsLowerIt) {
  report.coverage.cut_short = true;
  EXPECT_EQ(level(), Level::CrashSafe);
  report.coverage.cut_short = false;
  --cases;
  EXPECT_EQ(level(), Level::CrashSafe);
  --report.coverage.points_covered;
  EXPECT_EQ(level(), Level::ReplaySafe);
  ++report.coverage.points_covered;
  config.waive["atomicity"] = "nobody reads";
  EXPECT_EQ(level(), Level::ReplaySafe);
  EXPECT_EQ(clause(9), Status::Waived);
  report.reason = "the clean run changes nothing";
  EXPECT_EQ(level(), Level::None);
}

TEST_F(Grading, OnlyWhatIsOutsideTheContractMayBeIgnored) {
  for (const char* mask :
       {"orders", "orders.total_cents", "ledger.batch_id", "watermarks.upper_bound", "w.db/Orders"}) {
    config.ignore = {{mask, "why"}};
    EXPECT_EQ(level(), Level::None) << mask;
  }
  config.ignore = {{"ledger.published_at", "audit"}, {"run_log", "audit"}, {"run_log.batch_id", "audit"}};
  EXPECT_EQ(level(), Level::Hardened);
}

TEST_F(Grading, NeitherAWildcardNorAVolatileColumnMayHideTheContract) {
  for (const char* mask : {"*.total_cents", "ord*", "orders.*", "*_cents", "main.*"}) {
    config.ignore = {{mask, "why"}};
    EXPECT_EQ(level(), Level::None) << mask;
  }
  config.ignore = {{"*.published_at", "audit"}, {"run_log.*", "audit"}};
  EXPECT_EQ(level(), Level::Hardened);
  config.volatiles = {{"orders.total_cents", Volatility::Clock}};
  EXPECT_EQ(level(), Level::None);
}

TEST_F(Grading, AStrictRunWithABlindSpotEarnsNoLevel) {
  report.blind_spots = {{"127.0.0.1:9000"}};
  EXPECT_EQ(level(), Level::Hardened);
  report.strict = true;
  EXPECT_EQ(level(), Level::None);
}

TEST_F(Grading, OnlyPostgresAnswersForItsOwnDisk) {
  check("io-error").status = Status::Skipped;
  check("power-loss").status = Status::Skipped;
  config.targets = {{.kind = "command"}};
  EXPECT_EQ(level(), Level::CrashSafe);
  config.targets = {{.kind = "postgres"}};
  EXPECT_EQ(level(), Level::Hardened);
  EXPECT_EQ(clause(16), Status::Skipped);
  EXPECT_EQ(clause(12), Status::Skipped);
  check("interrupt").status = Status::Skipped;
  EXPECT_EQ(level(), Level::CrashSafe);
  check("interrupt").status = Status::Pass;
  config.promises.durable = false;
  EXPECT_EQ(level(), Level::CrashSafe);
}

TEST_F(Grading, TheContractHasTheSameClauses) {
  const std::string contract = read_file(SOURCE_DIR "/docs/contract.md");
  for (const ClauseResult& one : grade(config, report, cases).clauses) {
    EXPECT_NE(contract.find("\n" + std::to_string(one.number) + ". **" + one.title + ".**"), std::string::npos)
        << one.title;
  }
}

TEST_F(Grading, TheViewsSayWhyAndKeepTextAsText) {
  fail("overlap", "race");
  report.name = "x\x1b[31m";
  const Certificate certificate = certificate_for(config, report, 20);
  EXPECT_THAT(render_clauses(certificate),
              AllOf(HasSubstr("It is not hardened: clause 13 is not met."), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(certificate_section(certificate, "").body.html,
              AllOf(HasSubstr("overlap: &"), Not(HasSubstr("<script"))));
}

}  // namespace
}  // namespace rerunproof::test
