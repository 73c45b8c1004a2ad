#include <gmock/gmock.h>

#include <algorithm>

#include "reports/advice/rerun_advice.h"
#include "reports/gate/baseline.h"
#include "reports/gate/redact.h"
#include "reports/json.h"
#include "reports/render/formats.h"
#include "tests/reports/samples.h"

namespace rerunproof::test {
namespace {

using namespace ::testing;

RelationDiff doubled(const std::string& relation, std::uint64_t rows) {
  return {relation, "doubled-rows", {.extra = rows, .doubled = rows}};
}

RelationDiff lost(const std::string& relation, std::uint64_t rows) {
  return {relation, "lost-rows", {.missing = rows}};
}

Finding finding_in(const RelationDiff& largest, std::optional<std::vector<RelationDiff>> others, unsigned order = 0) {
  return {.key = largest.cause + ":" + largest.relation,
          .cause = largest.cause,
          .summary = "It goes wrong.",
          .relation = largest.relation,
          .diff = largest.diff,
          .others = std::move(others),
          .order = order,
          .after_first_run = true};
}

Finding covering(const std::vector<RelationDiff>& relations) {
  return finding_in(relations.front(), std::vector(relations.begin() + 1, relations.end()));
}

Report failing_with(std::vector<Finding> findings) {
  Report report = passing_report();
  report.verdict = Verdict::Fail;
  report.checks[1].status = Status::Fail;
  report.checks[1].findings = std::move(findings);
  return parse_report(render_json(report), "r.json");
}

std::string gate(std::vector<Finding> before, std::vector<Finding> now) {
  Report report = failing_with(std::move(now));
  report.baseline = compare_with_baseline(report, failing_with(std::move(before)), "old.json");
  report.verdict = verdict_of(report);
  return render_terminal(report, {});
}

TEST(OtherRelations, ShowInEveryFormatAndAreRedacted) {
  RelationDiff payments = doubled("payments", 2);
  payments.diff.columns = {"payer"};
  payments.diff.samples = {{std::nullopt, Row{{CellKind::Text, "PAYER"}}, 2}};
  const Report report = failing_with({covering({doubled("audit", 3), payments, lost("refunds", 0)})});
  Report redacted = report;
  redact(redacted);
  for (const Format& format : report_formats()) {
    const std::string name = format.name;
    EXPECT_THAT(format.render(redacted), Not(HasSubstr("PAYER"))) << name;
    EXPECT_EQ(format.render(report).find("PAYER") == std::string::npos, name == "annotations") << name;
    if (name == "json") continue;
    EXPECT_THAT(format.render(redacted),
                AllOf(HasSubstr("payments: 2 extra rows (2 duplicates)"), HasSubstr("these scenarios: refunds.")))
        << name;
  }
  EXPECT_THAT(rerun_advice(report).first,
              Contains(HasSubstr("leave extra rows in audit and payments, or leave rows missing from refunds")));
}

TEST(OtherRelations, AreUnitedInEveryOrderWithTheDiffsOfTheExample) {
  const std::vector<Finding> parts = {finding_in(doubled("audit", 3), {{doubled("b", 1)}}, 1),
                                      finding_in(doubled("audit", 4), {{lost("a", 2), doubled("b", 2)}}, 2),
                                      finding_in(doubled("audit", 5), {{doubled("a", 3)}}, 3),
                                      finding_in(doubled("audit", 6), std::nullopt, 4)};
  Finding expected = finding_in(doubled("audit", 3), {{doubled("a", 0), lost("a", 0), doubled("b", 1)}}, 1);
  expected.scenarios = 4;
  const std::string whole = render_json(failing_with({expected}));
  std::vector<std::size_t> order = {0, 1, 2, 3};
  do {
    std::vector<Finding> findings;
    for (const std::size_t i : order) add_finding(findings, parts[i]);
    ASSERT_EQ(render_json(failing_with(findings)), whole);
  } while (std::ranges::next_permutation(order).found);
}

TEST(OtherRelations, ANewOneOrMoreRowsInOneMakeAKnownFindingWorse) {
  const Finding both = covering({doubled("audit", 3), doubled("payments", 1)});
  EXPECT_THAT(gate({both}, {both}), StartsWith("PASS"));
  EXPECT_THAT(gate({covering({doubled("audit", 3)})}, {both}),
              AllOf(StartsWith("FAIL"), HasSubstr("worse: now also payments (doubled-rows)")));
  EXPECT_THAT(gate({both}, {covering({doubled("audit", 3), doubled("payments", 2)})}),
              HasSubstr("worse: 2 extra rows in payments, up from 1"));
  EXPECT_THAT(gate({both}, {covering({doubled("audit", 3), lost("payments", 1)})}), StartsWith("FAIL"));
}

TEST(OtherRelations, AnotherLargestRelationIsTheSameFinding) {
  const Finding before = covering({doubled("audit", 3), doubled("payments", 2)});
  EXPECT_THAT(gate({before}, {covering({doubled("payments", 2), doubled("audit", 1)})}),
              AllOf(StartsWith("PASS"), HasSubstr("[known]"), Not(HasSubstr("fixed"))));
  EXPECT_THAT(gate({before}, {covering({doubled("payments", 2)})}), AllOf(StartsWith("PASS"), HasSubstr("fixed")));
  EXPECT_THAT(gate({before}, {covering({doubled("payments", 9), doubled("audit", 3)})}),
              HasSubstr("worse: 9 extra rows in payments, up from 2"));
  EXPECT_THAT(gate({before}, {covering({doubled("payments", 2), doubled("refunds", 1)})}), StartsWith("FAIL"));
  EXPECT_THAT(gate({before}, {covering({lost("payments", 2)})}), HasSubstr("[new]"));
}

TEST(OtherRelations, ABaselineWithoutThemKeepsItsFindingKnown) {
  const Finding old = finding_in(doubled("audit", 3), std::nullopt);
  EXPECT_THAT(gate({old}, {covering({doubled("audit", 3), doubled("payments", 2)})}),
              AllOf(StartsWith("PASS"), HasSubstr("renew it")));
  EXPECT_THAT(gate({old}, {covering({doubled("payments", 9), doubled("audit", 3)})}),
              AllOf(StartsWith("FAIL"), HasSubstr("[new]"), Not(HasSubstr("fixed"))));
}

}  // namespace
}  // namespace rerunproof::test
