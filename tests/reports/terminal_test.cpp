#include "reports/render/formats.h"

#include <gmock/gmock.h>

#include "model/text.h"
#include "reports/render/diff_table.h"
#include "reports/safe_text.h"
#include "tests/reports/samples.h"

namespace rerunproof::test {
namespace {

using namespace ::testing;

std::vector<std::string> lines_of(const std::string& text) { return split(trim(text), '\n'); }

TEST(Terminal, GivesTheVerdictFirstAndLast) {
  const auto lines = lines_of(render_terminal(failing_report(), {}));
  EXPECT_EQ(lines.front(), "FAIL  orders fails 1 of 2 checks: recovery.");
  EXPECT_EQ(lines.back(), lines.front());
  EXPECT_THAT(render_terminal(passing_report(), {}), StartsWith("PASS  orders passed all 2 checks that ran."));
  EXPECT_THAT(render_terminal(Report{.reason = "the clean run exits 1", .output = "no such table"}, {}),
              AllOf(StartsWith("INCONCLUSIVE"), HasSubstr("the clean run exits 1"), HasSubstr("| no such table")));
}

TEST(Terminal, ShowsWhatIsNeededToAct) {
  const std::string text = render_terminal(failing_report(), {});
  for (const char* part : {"> 2. Retry batch 1.", "orders: 1 missing row, 100 extra rows (99 duplicates)",
                           "['SECRET new']", "+ extra ×2", "98 more rows not shown", "Remove: load.lock",
                           "Upsert by key", "Replay: rerunproof replay rerunproof-out/cases/recovery-1.json",
                           "first batch at 5-8", "(to enable: watermark: select ...)", "ledger.at masked"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
}

TEST(Terminal, SaysEachReasonOnceAndDoesNotBuryAFailedCleanRun) {
  Report report = passing_report();
  for (const char* id : {"clock", "overlap"}) report.checks.push_back({.id = id, .reason = "left out"});
  EXPECT_THAT(render_terminal(report, {}), HasSubstr("- clock, overlap skipped: left out\n"));
  EXPECT_THAT(render_terminal(Report{.reason = "the clean run fails", .checks = {{"clock", Status::Inconclusive}}}, {}),
              Not(HasSubstr("clock")));
}

TEST(Terminal, SaysThatAShardIsOnlyAPart) {
  Report report = passing_report();
  report.shard = {2, 3};
  EXPECT_THAT(lines_of(render_terminal(report, {})).front(),
              AllOf(HasSubstr("shard 2 of 3"), HasSubstr("only a part")));
}

TEST(Terminal, ColoursAndWrapsOnlyWhenAsked) {
  EXPECT_THAT(render_terminal(failing_report(), {}), Not(HasSubstr("\x1b")));
  EXPECT_THAT(render_terminal(failing_report(), {.colour = true}), StartsWith("\x1b[31mFAIL"));
  for (const std::string& line : lines_of(render_terminal(passing_report(), {.width = 60}))) {
    EXPECT_LE(columns_of(line), 60U) << line;
  }
}

TEST(Terminal, UsersTextStaysTextAtEveryWidth) {
  Report report = hostile_report();
  report.notes = {replace_all(std::string(40, '.'), ".", "::error::x \xc2\xa0::error::y ")};
  for (const std::size_t width : {0, 40, 57, 80}) {
    for (const std::string& line : lines_of(render_terminal(report, {.width = width}))) {
      EXPECT_EQ(printable(line), line);
      EXPECT_THAT(std::string(trim(replace_all(line, "\xc2\xa0", " "))), Not(StartsWith("::")));
      EXPECT_THAT(line, Not(HasSubstr("##[")));
    }
  }
}

TEST(SafeText, SpellsOutWhatCannotBeShown) {
  EXPECT_EQ(printable("é\n\x1b\xff\xc2\x9b\xe2\x80\xae\xed\xa0\x80"), "é\\n\\x1b\\xff\\u009b\\u202e\\xed\\xa0\\x80");
  EXPECT_EQ(printable("ééé", 3), "ééé");
  EXPECT_EQ(printable("éééé", 3), "éé…");
  EXPECT_THAT(last_lines("a\r\nb\r\n\nc\n\n", 3), ElementsAre("b", "", "c"));
  EXPECT_EQ(columns_of("é日本"), 5U);
}

TEST(DiffTable, KeepsTheKeyTheChangeAndEachKindOfRow) {
  const Cell one = {CellKind::Integer, "1"};
  const auto row = [&](const std::string& end) { return Row{one, one, {CellKind::Text, std::string(90, 'x') + end}}; };
  const RowChange missing = {row(""), std::nullopt};
  const DiffTable table =
      diff_table({{"a", "id", "z"}, {"id"}, {"z"}, 3, 0, 1, 0, {missing, missing, missing, {row("old"), row("new")}}},
                 {.rows = 2, .columns = 2, .cell_length = 20});
  EXPECT_THAT(table.columns, ElementsAre("id", "z"));
  ASSERT_EQ(table.lines.size(), 3U);
  EXPECT_THAT(table.lines[1].values[1].text, EndsWith("old'"));
  EXPECT_THAT(table.lines[2].values[1].text, EndsWith("new'"));
  EXPECT_EQ(table.omitted, "2 more rows and 1 more column not shown");
}

}  // namespace
}  // namespace rerunproof::test
