#include <gmock/gmock.h>

#include "reports/certificate/hints.h"
#include "reports/certificate/views.h"
#include "tests/certification/mapping.h"

namespace rerunproof::test {
namespace {
using namespace testing;

class Grading : public Test {
 protected:
  Grading() {
    for (const std::string& id : split("determinism replay atomicity recovery watermark raw-damage id-reuse late-batch "
                                       "sequences rebatch isolation clock interrupt io-error side-effect overlap "
                                       "schema-drift power-loss model connection",
                                       ' ')) {
      report.checks.push_back({.id = id, .status = Status::Pass, .cases = 30, .planned = 30});
    }
  }
  CheckResult& check(const std::string& id) { return *std::ranges::find(report.checks, id, &CheckResult::id); }
  void fail(const std::string& id, const std::string& cause) {
    check(id).status = Status::Fail;
    check(id).findings.push_back({.cause = cause, .summary = "<marquee>"});
  }
  Level level() const { return grade(config, report, cases).level; }
  Status clause(unsigned number) const { return grade(config, report, cases).clauses.at(number - 1).status; }

  unsigned cases = kCertifyCases;
  Config config = parsed(reference_config());
  Report report{.coverage = {.points = 9, .points_covered = 9}};
};

TEST_F(Grading, EveryCheckIsNeededForTheTopLevel) {
  config.targets.push_back({.kind = "postgres"});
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

TEST_F(Grading, ABlindSpotLowersTheLevel) {
  report.blind_spots = {{.name = "127.0.0.1:9000", .reason = "a read-only API", .accepted = true}};
  EXPECT_EQ(level(), Level::CrashSafe);
  EXPECT_THAT(certificate_for(config, report, cases).blind_spots,
              ElementsAre(Pair("127.0.0.1:9000", "a read-only API")));
  report.blind_spots.front().accepted = false;
  EXPECT_EQ(level(), Level::ReplaySafe);
  report.strict = true;
  EXPECT_EQ(level(), Level::None);
}

TEST_F(Grading, ACheckOutsideTheContractHasNoSay) {
  for (const char* id : {"expect", "rebuild", "upgrade", "source-change", "completeness", "attempts"}) {
    report.checks.push_back({.id = id});
    fail(id, "lost-notice");
    config.waive[id] = "why";
  }
  EXPECT_EQ(level(), Level::Hardened);
}

TEST_F(Grading, AWrongNoticeBreaksClauseElevenInWhicheverCheck) {
  fail("recovery", "early-notice");
  EXPECT_EQ(level(), Level::CrashSafe);
  EXPECT_EQ(clause(10), Status::Pass);
  EXPECT_EQ(clause(11), Status::Fail);
}

TEST_F(Grading, DroppedConnectionsCountOnlyWhereThereIsAServer) {
  check("connection") = {.id = "connection", .enable = "a server target"};
  EXPECT_EQ(level(), Level::Hardened);
  config.targets = {{.kind = "postgres"}};
  EXPECT_EQ(level(), Level::CrashSafe);
  fail("connection", "false-success");
  EXPECT_EQ(clause(12), Status::Fail);
}

TEST_F(Grading, SizesAreStatedOnlyAsFarAsTheyWereReached) {
  const auto sizes = [&] { return sizes_reached(*config.certify, report, cases); };
  EXPECT_THAT(sizes(), IsSupersetOf({Pair("killed_batch_records", 100'000), Pair("batches", 260),
                                     Pair("text_characters", 70'000)}));
  check("model").not_judged = 1;
  EXPECT_EQ(sizes().at("batch_records"), 1'200U);
  EXPECT_EQ(level(), Level::ReplaySafe);
  fail("model", "partial-state");
  EXPECT_FALSE(sizes().contains("killed_batch_records"));
  fail("model", "wrong-facts");
  EXPECT_THAT(sizes(), IsEmpty());
}

TEST_F(Grading, WhatIsNotClaimedIsNeitherNeededNorGranted) {
  using enum contract::Capability;
  config.certify->version = 2;
  config.certify->unclaimed = {Manifest, Ledger, IdReuse, Watermark};
  for (const char* id : {"raw-damage", "id-reuse", "watermark"}) check(id).status = Status::Skipped;
  const Certificate certificate = certificate_for(config, report, cases);
  EXPECT_EQ(certificate.grade.level, Level::Hardened);
  EXPECT_TRUE(has_capability(certificate.grade, "history"));
  EXPECT_FALSE(has_capability(certificate.grade, "ledger"));
  EXPECT_THAT(render_clauses(certificate),
              AllOf(HasSubstr("not claimed   3. A ledger"),
                    HasSubstr("Capabilities claimed: history. Not claimed: manifest, ledger, id-reuse, watermark.")));
  fail("replay", "repeated-side-effect");
  EXPECT_EQ(level(), Level::CrashSafe);
  fail("replay", "doubled-rows");
  EXPECT_EQ(clause(5), Status::Fail);
  fail("model", "wrong-history");
  EXPECT_FALSE(has_capability(grade(config, report, cases), "history"));
}

TEST_F(Grading, ThePageIsHeadedByTheLevelAndNotByTheVerdict) {
  report.name = "orders";
  report.verdict = Verdict::Pass;
  const auto page = [&] { return render_certificate_page(certificate_for(config, report, cases), report, "0a1b"); };
  EXPECT_THAT(page(), AllOf(HasSubstr("<title>hardened: orders"), HasSubstr("<h1>orders earns the level hardened"),
                            HasSubstr("0a1b"), HasSubstr("runs the vendor's code")));
  cases = 1;
  EXPECT_THAT(page(), AllOf(HasSubstr("<title>No level earned: orders"), HasSubstr("<h1>orders earns no level"),
                            Not(HasSubstr(">PASS<"))));
}

TEST_F(Grading, ThePageAndTheSummarySayWhatTheLevelMeansAndLeavesOut) {
  report.name = "orders";
  fail("overlap", "race");
  const Certificate certificate = certificate_for(config, report, cases);
  for (const std::string& text :
       {render_certificate_page(certificate, report, ""), render_certificate_summary(certificate, report, false)}) {
    EXPECT_THAT(text, AllOf(HasSubstr("orders earns the level crash-safe"), HasSubstr("Crash-safe means"),
                            HasSubstr("It is not hardened"), HasSubstr("6 checks lie outside the contract"),
                            HasSubstr("not signed")));
  }
}

TEST_F(Grading, AdviceThatCertifyWouldRefuseIsDropped) {
  fail("atomicity", "partial-state");
  check("atomicity").findings[0].fix = "Use one transaction. Or set `promises.atomic: per-table`. Then rerun.";
  check("interrupt").untried = {"Struck 3 of 9 points; --exhaustive strikes all.", "`records.table` was not found."};
  report.verdict = Verdict::Inconclusive;
  report.coverage.cut_short = true;
  fit_hints_to_certify(report);
  EXPECT_EQ(check("atomicity").findings[0].fix, "Use one transaction. Then rerun.");
  EXPECT_THAT(check("interrupt").untried, ElementsAre("Struck 3 of 9 points."));
  EXPECT_EQ(report.next_step, "Raise `--budget`, or leave it out.");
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
  const std::string contract = read_file(SOURCE_DIR "/docs/vendors/contract.md");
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
  EXPECT_THAT(render_certificate_page(certificate, report, ""),
              AllOf(HasSubstr("overlap: &"), Not(HasSubstr("<marquee"))));
}

}  // namespace
}  // namespace rerunproof::test
