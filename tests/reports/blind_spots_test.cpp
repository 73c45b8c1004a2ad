#include "reports/advice/blind_spots.h"

#include <gmock/gmock.h>

#include "reports/advice/rerun_advice.h"
#include "reports/gate/merge.h"
#include "reports/gate/redact.h"
#include "reports/json.h"
#include "reports/render/formats.h"
#include "reports/render/html.h"
#include "tests/reports/samples.h"

namespace rerunproof::test {
namespace {

using namespace ::testing;
using Kind = BlindSpot::Kind;

const BlindSpot kServer = {"localhost-9000", Kind::Server, "It is no target."};

Report with_spots(std::vector<BlindSpot> spots, bool strict, Report report = passing_report()) {
  report.blind_spots = std::move(spots);
  report.strict = strict;
  report.verdict = verdict_of(report);
  return report;
}

std::string before(const std::string& text, const std::string& mark) {
  EXPECT_THAT(text, HasSubstr(mark));
  return text.substr(0, text.find(mark));
}

TEST(BlindSpots, AreDoubtOnlyWhenStrictAndNotAccepted) {
  EXPECT_EQ(with_spots({kServer}, false).verdict, Verdict::Pass);
  EXPECT_EQ(with_spots({kServer}, true).verdict, Verdict::Inconclusive);
  EXPECT_EQ(with_spots({{"api", Kind::Server, "read-only", true}}, true).verdict, Verdict::Pass);
  EXPECT_EQ(with_spots({kServer}, true, failing_report()).verdict, Verdict::Fail);
  EXPECT_THAT(render_terminal(with_spots({kServer}, true), {}),
              StartsWith("INCONCLUSIVE  There is no verdict on orders: the run is strict, and has 1 blind spot"));
}

TEST(BlindSpots, ComeFirstInEveryFormatEvenWhenRedacted) {
  Report report = with_spots({kServer}, false, failing_report());
  redact(report);
  report = parse_report(render_json(report), "r.json");
  for (const std::string& top :
       {before(render_terminal(report, {}), "3 cases"), before(render_markdown(report), "| Check |"),
        before(render_html(report), "<section id=\"timeline\""), before(render_junit(report), "name=\"replay\""),
        before(render_annotations(with_spots({kServer}, false)), "\n")}) {
    EXPECT_THAT(top, AllOf(HasSubstr("localhost-9000: It is no target."), HasSubstr("blind_spots: {"),
                           HasSubstr("strict: true")));
  }
}

TEST(BlindSpots, AreErrorsInCiOnlyWhenStrict) {
  EXPECT_THAT(render_junit(with_spots({kServer}, false)), HasSubstr("<skipped type=\"blind-spot\""));
  EXPECT_THAT(render_junit(with_spots({kServer}, true)), HasSubstr("<error type=\"blind-spot\""));
  EXPECT_THAT(render_annotations(with_spots({kServer}, false)), StartsWith("::warning title=rerunproof 1 blind spot"));
  EXPECT_THAT(render_annotations(with_spots({kServer}, true)), StartsWith("::error title=rerunproof 1 blind spot"));
}

TEST(BlindSpots, KeepTheAnswerFromYesUntilAccepted) {
  const RerunAdvice advice = rerun_advice(with_spots({kServer}, false));
  EXPECT_EQ(advice.answer, "Only as far as was seen.");
  EXPECT_THAT(advice.because, HasSubstr("localhost-9000"));

  const Report accepted = with_spots({{"api", Kind::Server, "read-only", true}}, true);
  EXPECT_EQ(rerun_advice(accepted).answer, "Yes.");
  EXPECT_THAT(render_terminal(accepted, {}),
              AllOf(HasSubstr("api accepted as a blind spot: read-only"), Not(HasSubstr("blind_spots:"))));
}

TEST(BlindSpots, ThoseBeyondTheFirstScreenAreUnderNotTested) {
  std::vector<BlindSpot> spots;
  for (char letter = 'a'; letter <= 'g'; ++letter) spots.push_back({{letter}, Kind::UnreadFile, "Unread."});
  EXPECT_THAT(render_terminal(with_spots(spots, false), {}),
              AllOf(HasSubstr("- e: Unread.\n  - 2 more are under"), HasSubstr("f, g not seen: Unread.")));
}

TEST(BlindSpots, TheConfigLineQuotesAnyNameOnce) {
  const Report report = with_spots({{"it's: #1"}, {"it's: #1", Kind::Process}, {"a\n\xff.bin"}}, false);
  EXPECT_THAT(render_terminal(report, {}),
              HasSubstr(" blind_spots: {'it''s: #1': why it is harmless, 'a**.bin': why it is harmless}\n"));
}

TEST(BlindSpots, AMergeHasEachOnceAndAnEmptyTargetOnlyIfEveryShardDoes) {
  const BlindSpot never = {"never.db", Kind::EmptyTarget};
  Report first = with_spots({never, {"one.db", Kind::EmptyTarget}, {"sleep", Kind::Process}}, false);
  Report second = with_spots({kServer, never, {"two.db", Kind::EmptyTarget}, {"sleep", Kind::Process}}, true);
  first.shard = {1, 2};
  second.shard = {2, 2};
  first.coverage.points_covered = second.coverage.points_covered = 5;
  first.checks[0].not_judged = second.checks[0].not_judged = 2;
  const Report merged = merge_shards({{"a", first}, {"b", second}});
  EXPECT_THAT(merged.blind_spots, ElementsAre(kServer, never, BlindSpot{"sleep", Kind::Process}));
  EXPECT_EQ(merged.reason, std::nullopt);
  EXPECT_EQ(merged.verdict, Verdict::Inconclusive);
  EXPECT_EQ(merged.checks[0].not_judged, 4U);
}

TEST(PartialResults, ShowInEveryFormat) {
  Report report = passing_report();
  report.checks[1].cases = 8;
  report.checks[1].not_judged = 2;
  report.masks = {{"orders.at", "", false, Volatility::Clock}, {"orders.id", "", false, Volatility::Surrogate}};
  report = parse_report(render_json(report), "r.json");
  for (const Format& format : report_formats()) {
    if (format.name == std::string("json")) continue;
    EXPECT_THAT(format.render(report), AllOf(HasSubstr("8 of 10 cases, 2 not judged"), HasSubstr("as a surrogate"),
                                             AnyOf(HasSubstr("whether it is NULL"), HasSubstr("as a clock"))))
        << format.name;
  }
  EXPECT_EQ(rerun_advice(report).answer, "Yes, with care.");
}

}  // namespace
}  // namespace rerunproof::test
