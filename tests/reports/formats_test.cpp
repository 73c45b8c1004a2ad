#include "reports/render/formats.h"

#include <gmock/gmock.h>

#include <pugixml.hpp>

#include "model/text.h"
#include "reports/gate/baseline.h"
#include "reports/gate/redact.h"
#include "reports/json.h"
#include "reports/render/formats.h"
#include "reports/render/html.h"
#include "reports/safe_text.h"
#include "tests/reports/samples.h"

namespace rerunproof::test {
namespace {

using namespace ::testing;

// Each test case as "name:outcome".
std::vector<std::string> junit_outcomes(Report report) {
  report.verdict = verdict_of(report);
  pugi::xml_document document;
  EXPECT_TRUE(document.load_string(render_junit(report).c_str()));
  const pugi::xml_node suite = document.child("testsuites").child("testsuite");
  EXPECT_EQ(suite.attribute("tests").as_uint(), suite.select_nodes("testcase").size());
  EXPECT_EQ(suite.attribute("failures").as_uint(), suite.select_nodes("testcase/failure").size());
  EXPECT_EQ(suite.attribute("errors").as_uint(), suite.select_nodes("testcase/error").size());
  std::vector<std::string> outcomes;
  for (const pugi::xml_node test : suite.children("testcase")) {
    outcomes.push_back(std::string(test.attribute("name").value()) + ":" + test.first_child().name());
  }
  return outcomes;
}

Report with_findings(std::size_t count) {
  Report report = failing_report();
  report.checks[1].findings.resize(count, report.checks[1].findings[0]);
  return report;
}

TEST(EveryFormat, IsRenderedFromReportJsonAlone) {
  for (const Format& format : report_formats()) {
    for (const Report& report : {failing_report(), hostile_report(), Report{}}) {
      EXPECT_EQ(format.render(parse_report(render_json(report), "r.json")), format.render(report)) << format.name;
    }
  }
}

TEST(EveryFormat, KeepsCountsAndDropsValuesWhenRedacted) {
  Report report = failing_report();
  Report old = passing_report();
  old.metrics[0].readings[0] = report.metrics[0].readings[1];
  report.baseline = compare_with_baseline(report, old, "old.json");
  Report redacted = report;
  redact(redacted);
  for (const Format& format : report_formats()) {
    EXPECT_THAT(format.render(report), HasSubstr("SECRET")) << format.name;
    EXPECT_THAT(format.render(redacted), Not(HasSubstr("SECRET"))) << format.name;
    EXPECT_THAT(format.render(redacted), AnyOf(HasSubstr("100 extra rows"), HasSubstr("\"extra_rows\": 100")))
        << format.name;
  }
}

TEST(EveryFormat, HoldsNoControlCharacterOrInvalidByte) {
  for (const Format& format : report_formats()) {
    if (format.name == std::string("json")) continue;
    const std::string text = format.render(hostile_report());
    EXPECT_THAT(text, HasSubstr("HOSTILE")) << format.name;
    for (const std::string& line : split(replace_all(text, "\t", " "), '\n'))
      ASSERT_EQ(printable(line), line) << format.name;
  }
}

TEST(EveryFormat, SaysThatAShardIsOnlyAPart) {
  Report report = passing_report();
  report.shard = {2, 3};
  for (const std::string& text : {render_html(report), render_junit(report), render_markdown(report)}) {
    EXPECT_THAT(text, HasSubstr("only a part"));
  }
}

TEST(Junit, KeepsItsNamesWhateverIsFound) {
  EXPECT_THAT(junit_outcomes(passing_report()),
              ElementsAre("replay:system-out", "recovery:system-out", "watermark:skipped", "whole-run:system-out"));
  EXPECT_THAT(junit_outcomes(with_findings(3)),
              ElementsAre("replay:system-out", "recovery:failure", "watermark:skipped", "whole-run:system-out"));
}

TEST(Junit, ShowsDoubtAsAnError) {
  EXPECT_THAT(junit_outcomes({.reason = "the clean run fails"}), ElementsAre("whole-run:error"));
  Report report = passing_report();
  report.coverage.cut_short = true;
  report.checks[1].cases = 2;
  EXPECT_THAT(junit_outcomes(report), IsSupersetOf({"recovery:error", "whole-run:error"}));
}

TEST(Junit, FollowsTheBaseline) {
  Report report = failing_report();
  report.checks.erase(report.checks.begin());
  report.baseline = compare_with_baseline(report, failing_report(), "old.json");
  EXPECT_THAT(junit_outcomes(report), IsSupersetOf({"recovery:skipped", "replay:failure"}));
}

TEST(Markdown, StaysWithinItsLimitAndSaysWhatItLeftOut) {
  const std::string text = render_markdown(with_findings(2000));
  EXPECT_LE(text.size(), kLargestMarkdown);
  EXPECT_THAT(text, AllOf(StartsWith("## rerunproof: FAIL"), HasSubstr("### Not tested"),
                          HasSubstr("This summary leaves out")));
  EXPECT_THAT(render_markdown(with_findings(2)), Not(HasSubstr("leaves out")));
}

TEST(Annotations, AreOneLineEachAndNoMoreThanGitHubShows) {
  EXPECT_EQ(render_annotations(passing_report()), "");
  EXPECT_THAT(render_annotations(failing_report()),
              StartsWith("::error title=rerunproof recovery::a retry adds the batch's rows a second time%0Aorders: "));
  EXPECT_THAT(render_annotations(Report{.reason = "100% broken"}),
              AllOf(StartsWith("::error title=rerunproof inconclusive::"), HasSubstr("100%25 broken")));
  const std::vector<std::string> lines = split(trim(render_annotations(with_findings(25))), '\n');
  ASSERT_EQ(lines.size(), 10U);
  EXPECT_THAT(lines.back(), HasSubstr("16 more"));
  EXPECT_THAT(split(trim(render_annotations(hostile_report())), '\n'),
              Each(AllOf(MatchesRegex("::(error|warning|notice) title=rerunproof [^:,]*::.*"), Not(HasSubstr("##[")),
                         HasSubstr("%250A"))));
}

TEST(Advice, ShowsBackticksAsCode) {
  Report report = failing_report();
  report.checks[1].findings[0].fix = "Use `set -e <x>` in *scripts*.";
  EXPECT_THAT(render_html(report), HasSubstr("Use <code>set -e &#60;x&#62;</code> in"));
  EXPECT_THAT(render_markdown(report), HasSubstr("Use `set -e <x>` in \\*scripts\\*."));
}

TEST(Html, PutsAnExtraSectionAfterTheVerdict) {
  const std::string page =
      render_html(passing_report(), {{"certificate", "Certificate", markup("<p>{}</p>", "a < b")}});
  EXPECT_THAT(page, AllOf(HasSubstr("<p>a &#60; b</p>"), HasSubstr("href=\"#certificate\"")));
  EXPECT_LT(page.find("id=\"verdict\""), page.find("id=\"certificate\""));
  EXPECT_LT(page.find("id=\"certificate\""), page.find("id=\"timeline\""));
}

}  // namespace
}  // namespace rerunproof::test
