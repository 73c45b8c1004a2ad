#include <gmock/gmock.h>

#include "model/text.h"
#include "reports/gate/baseline.h"
#include "reports/render/html.h"
#include "tests/reports/samples.h"
#include "tests/support/optional_tool.h"
#include "tests/support/scratch.h"

namespace rerunproof::test {
namespace {

// Every point is a stretch of its own, and at one of them the retry goes wrong.
Report report_with_100000_points() {
  Report report = failing_report();
  report.timelines = {{"first batch", "1", 100'000}};
  for (std::uint64_t point = 1; point <= 100'000; ++point) {
    const std::string operation = "write app.db #" + std::to_string(point);
    add_stretch(report.timelines[0], {point,
                                      point,
                                      operation,
                                      operation,
                                      Seen::Before,
                                      point == 77'777 ? Healing::Wrong : Healing::Healed,
                                      {{"orders", point}}});
  }
  return report;
}

// Two checks see one flaw, whose rows are too wide for paper, and the metric has several readings.
Report report_with_a_wide_flaw() {
  Report report = failing_report();
  Finding& finding = report.checks[1].findings[0];
  finding.summary = "The retry went wrong: orders has 100 extra rows.";
  for (int column = 0; column < 30; ++column) finding.diff.columns.push_back("column_" + std::to_string(column));
  report.checks.push_back({.id = "interrupt", .status = Status::Fail, .findings = {finding}});
  report.metrics[0].readings.resize(5, {"the oldest batch again", "cccc3333cccc3333"});
  add_stretch(report.timelines[0], {.first = 5, .last = 8, .retried_rows = {{"orders", 321}}});
  return report;
}

// Both timelines have a problem. On the replay's, the rows that the whole run leaves are the damage.
Report report_with_a_doubling_replay() {
  const std::string name = "analytics_warehouse.daily_orders_by_customer";
  Report report = report_with_a_wide_flaw();
  report.timelines.push_back({"replay",
                              "1",
                              6,
                              {{1, 4, "open", "write", Seen::Before, Healing::Wrong, {{name, 100}}, {{name, 200}}},
                               {5, 6, "sync", "exit", Seen::After, Healing::Wrong, {{name, 200}}, {{name, 300}}}}});
  report.baseline = compare_with_baseline(report, passing_report(), "old.json");
  for (const char* id : {"clock", "overlap"}) report.checks.push_back({.id = id, .reason = "left out by --only"});
  return report;
}

// A vendor certifies twice, and a customer has what the signed page asks for.
constexpr const char* kCertify = R"(set -e
openssl genpkey -algorithm ed25519 -out key.pem
rerunproof certify vendor --only replay --cases 1 --level none --out unsigned
rerunproof certify vendor --only replay --cases 1 --level none --out signed --key key.pem
cp -R vendor customer
cp signed/certificate.json customer
openssl pkey -in key.pem -pubout -out customer/public.pem)";

// One browser serves all of page_checks.py, since starting it is most of the cost.
TEST(Page, WorksInChromium) {
  const Scratch scratch;
  NEEDS_TOOL(scratch.shell("which chromium chromedriver openssl jq && python3 -c 'import selenium'").status == 0,
             "needs chromium, chromium-driver, openssl, jq and python3-selenium");
  Report doubt = passing_report();
  doubt.verdict = Verdict::Inconclusive;
  doubt.coverage = {.points = 14, .points_covered = 10, .cut_short = true};
  doubt.timelines[0].points = 14;
  Report care = passing_report();
  care.checks.push_back({"atomicity", Status::Fail});
  Report blind = passing_report();
  blind.blind_spots = {{"localhost:9000", BlindSpot::Kind::Server, "It is no target."}};
  std::filesystem::copy(SOURCE_DIR "/examples/publisher-csv", scratch.path() / "vendor");
  const Finished certified = scratch.shell(kCertify);
  ASSERT_EQ(certified.status, 0) << certified.out << certified.err;
  EXPECT_THAT(scratch.read("signed/summary.md"), testing::HasSubstr("earns no level"));
  scratch.write("blind.html", render_html(blind));
  scratch.write("replay.html", render_html(report_with_a_doubling_replay()));
  scratch.write("care.html", render_html(care));
  scratch.write("wide.html", render_html(report_with_a_wide_flaw()));
  scratch.write("pass.html", render_html(passing_report()));
  scratch.write("fail.html", render_html(failing_report()));
  scratch.write("doubt.html", render_html(doubt));
  scratch.write("hostile.html", render_html(hostile_report()));
  scratch.write("large.html", render_html(report_with_100000_points()));
  const Finished checks = scratch.shell("python3 -B " + shell_quote(SOURCE_DIR "/tests/gate/page_checks.py"));
  EXPECT_EQ(checks.status, 0) << checks.err;
}

}  // namespace
}  // namespace rerunproof::test
