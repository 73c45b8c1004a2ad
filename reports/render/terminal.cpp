#include "reports/render/terminal.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"
#include "reports/advice/blind_spots.h"
#include "reports/advice/next_step.h"
#include "reports/advice/rerun_advice.h"
#include "reports/damage.h"
#include "reports/names.h"
#include "reports/render/diff_table.h"
#include "reports/safe_text.h"
#include "reports/wording.h"

namespace rerunproof {
namespace {

constexpr DiffLimits kTerminalDiffLimits = {.rows = 4, .columns = 6, .cell_length = 28};
constexpr std::size_t kTerminalRelationsSampled = 4;
constexpr std::size_t kTerminalOutputLines = 8;
constexpr std::size_t kRunOutputLines = 25;
constexpr std::size_t kTerminalFindingsShown = 3;  // Of one check, in full. Any more get a line each.
constexpr std::size_t kTerminalTextLength = 2000;
constexpr std::size_t kNarrowestText = 30;

// Select Graphic Rendition codes.
enum class Ink { Plain = 0, Bold = 1, Dim = 2, Red = 31, Green = 32, Yellow = 33 };

Ink ink_of(Verdict verdict) {
  if (verdict == Verdict::Pass) return Ink::Green;
  return verdict == Verdict::Fail ? Ink::Red : Ink::Yellow;
}

// Collects lines. Whatever text it is given ends up printable, and never as a command to a CI runner.
class Screen {
 public:
  explicit Screen(const TerminalStyle& style) : style_(style) {}

  void blank() { text_ += '\n'; }

  // One line, never wrapped: a command to copy, or a row of a table.
  void line(std::string_view lead, std::string_view text, Ink lead_ink = Ink::Plain, Ink ink = Ink::Plain) {
    const std::string whole = printable(lead) + printable(text);
    const std::string safe = without_log_commands(whole);
    const std::size_t split_at = safe == whole ? printable(lead).size() : 0;
    text_ += painted(safe.substr(0, split_at), lead_ink) + painted(safe.substr(split_at), ink) + '\n';
  }

  // Wraps, and lines up under the start of the text.
  void prose(std::string lead, std::string_view text, Ink lead_ink = Ink::Plain, Ink ink = Ink::Plain) {
    const std::size_t indent = columns_of(printable(lead));
    const std::size_t room = style_.width >= indent + kNarrowestText ? style_.width - indent : std::string::npos;
    std::vector<std::string> words;
    std::size_t used = 0;
    for (std::string& word : split(printable(text, kTerminalTextLength), ' ')) {
      if (!words.empty() && used + columns_of(word) > room) {
        line(lead, join(words, " "), lead_ink, ink);
        lead.assign(indent, ' ');
        words.clear();
        used = 0;
      }
      used += columns_of(word) + 1;
      words.push_back(std::move(word));
    }
    line(lead, join(words, " "), lead_ink, ink);
  }

  void heading(std::string_view text) {
    blank();
    line(text, "", Ink::Bold);
  }

  std::string take() { return std::move(text_); }

 private:
  std::string painted(const std::string& text, Ink ink) const {
    if (!style_.colour || ink == Ink::Plain || trim(text).empty()) return text;
    return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(ink), text);
  }

  TerminalStyle style_;
  std::string text_;
};

void show_output(Screen& screen, std::string_view indent, std::string_view output, std::size_t limit) {
  const std::vector<std::string> lines = last_lines(output, limit);
  if (lines.empty()) return;
  screen.line(indent, "The pipeline's last output:");
  for (const std::string& line : lines) screen.line(fmt::format("{}  | ", indent), line, Ink::Dim);
}

void show_rows(Screen& screen, const Finding& finding) {
  for (const RelationDiff& shown : shown_diffs(finding, kTerminalRelationsSampled)) {
    screen.prose("   ", damage_line(shown));
    for (const std::string& line : aligned_lines(diff_table(shown.diff, kTerminalDiffLimits))) {
      const Ink ink = line.starts_with('-') ? Ink::Green : line.starts_with('+') ? Ink::Red : Ink::Dim;
      screen.line("     ", line, Ink::Plain, ink);
    }
  }
  if (const std::string unshown = unshown_line(finding); !unshown.empty()) screen.prose("   ", unshown);
}

std::string summary_and_standing(const Report& report, const CheckResult& check, const Finding& finding) {
  const std::string standing = standing_label(report, check, finding);
  return finding.summary + (standing.empty() ? "" : " [" + standing + "]");
}

void show_title(Screen& screen, const Report& report, const CheckResult& check, const Finding& finding) {
  screen.prose(check.id + ": ", summary_and_standing(report, check, finding),
               is_blocking(report, check, finding) ? Ink::Red : Ink::Yellow, Ink::Bold);
}

void show_finding(Screen& screen, const Report& report, const CheckResult& check, const Finding& finding) {
  show_title(screen, report, check, finding);
  for (const std::string& line : detail_lines(finding)) screen.prose("   ", line);
  for (std::size_t i = 0; i < finding.steps.size(); ++i) {
    const bool failing = i + 1 == finding.failing_step;
    screen.prose(fmt::format("   {} {}. ", failing ? '>' : ' ', i + 1), finding.steps[i],
                 failing ? Ink::Red : Ink::Dim);
  }
  if (const std::string extent = extent_line(finding); !extent.empty())
    screen.prose("   ", extent, Ink::Plain, Ink::Dim);
  show_rows(screen, finding);
  show_output(screen, "   ", finding.output, kTerminalOutputLines);
  if (has_clean_up(finding)) screen.prose("   Remove: ", clean_up_line(finding), Ink::Bold);
  if (!finding.fix.empty()) screen.prose("   Fix:    ", finding.fix, Ink::Bold);
  if (finding.replay.empty()) return;
  screen.line("   Replay: ", finding.replay, Ink::Bold);
  if (const std::string folder = replay_folder_line(report); !folder.empty())
    screen.line("           ", folder, Ink::Plain, Ink::Dim);
}

void show_findings(Screen& screen, const Report& report) {
  std::map<std::string, std::size_t> shown;
  bool after_title = false;
  const std::vector<ListedFinding> findings = listed_findings(report);
  for (const Flaw& flaw : flaws_among(report, findings)) {
    const auto& [check, finding] = findings[flaw.front()];
    const bool in_full = is_blocking(report, check, finding) && ++shown[check.id] <= kTerminalFindingsShown;
    if (in_full || !after_title) screen.blank();
    (in_full ? show_finding : show_title)(screen, report, check, finding);
    for (std::size_t i = 1; i < flaw.size(); ++i) {
      const ListedFinding& also = findings[flaw[i]];
      screen.prose("   Also seen by " + also.check.id + ": ", summary_and_standing(report, also.check, also.finding),
                   Ink::Dim);
    }
    after_title = !in_full;
  }
}

void show_checks(Screen& screen, const Report& report) {
  screen.blank();
  std::size_t id_width = 0;
  std::size_t status_width = 0;
  std::size_t skipped = 0;
  for (const CheckResult& check : report.checks) {
    skipped += check.status == Status::Skipped ? 1 : 0;
    if (check.status == Status::Skipped) continue;
    id_width = std::max(id_width, check.id.size());
    status_width = std::max(status_width, name_of(check.status).size());
  }
  for (const CheckResult& check : report.checks) {
    if (check.status == Status::Skipped) continue;
    const bool failing = fails_the_run(report, check);
    const Ink ink = failing ? Ink::Red : check.status == Status::Pass ? Ink::Green : Ink::Yellow;
    screen.prose(
        fmt::format("  {:<{}}  {:<{}}  ", failing ? "FAIL" : name_of(check.status), status_width, check.id, id_width),
        check_outcome(report, check), ink);
  }
  if (skipped > 0)
    screen.prose("  ", count_of(skipped, "check") + " did not run; see \"Not tested\".", Ink::Plain, Ink::Dim);
}

void show_remarks(Screen& screen, const std::string& heading, const std::vector<Remark>& remarks) {
  if (remarks.empty()) return;
  screen.heading(heading);
  for (const Remark& remark : remarks) screen.prose("  - ", one_line(remark));
}

void show_advice(Screen& screen, const Report& report) {
  const RerunAdvice advice = rerun_advice(report);
  screen.heading(kRerunQuestion);
  screen.prose("  ", advice.answer + " " + advice.because);
  for (const std::string& step : advice.first) screen.prose("  - ", step);
}

void show_blind_spots(Screen& screen, const Report& report) {
  const std::optional<BlindSpotNotice> notice = blind_spot_notice(report);
  if (!notice) return;
  screen.blank();
  screen.line(notice->title, "", Ink::Yellow);
  for (const std::string& spot : notice->spots) screen.prose("  - ", spot);
  screen.prose("  ", notice->advice);
  screen.line("    ", notice->config_line, Ink::Plain, Ink::Bold);
  screen.prose("  ", notice->strictness);
}

void show_verdict(Screen& screen, const Report& report, const std::string& step = {}) {
  screen.prose(verdict_word(report.verdict) + "  ", verdict_sentence(report) + (step.empty() ? "" : " Next: " + step),
               ink_of(report.verdict), Ink::Bold);
}

}  // namespace

std::string render_terminal(const Report& report, const TerminalStyle& style, const std::string& saved_in) {
  Screen screen(style);
  show_verdict(screen, report);
  if (report.reason && report.verdict == Verdict::Fail) screen.prose("  Also in doubt: ", *report.reason, Ink::Yellow);
  show_output(screen, "  ", report.output, kRunOutputLines);
  show_blind_spots(screen, report);
  const bool has_checks = !report.checks.empty() && !stopped_before_checks(report);
  if (has_checks) show_checks(screen, report);
  show_findings(screen, report);
  if (report.baseline) show_remarks(screen, "Since " + report.baseline->file, baseline_changes(report));
  if (has_checks) show_remarks(screen, "Not tested", not_tested(report));
  if (const std::vector<std::string> notes = all_notes(report); !notes.empty()) {
    screen.heading("Notes");
    for (const std::string& note : notes) screen.prose("  - ", note);
  }
  if (has_checks) show_advice(screen, report);
  screen.blank();
  screen.prose("", coverage_line(report), Ink::Plain, Ink::Dim);
  if (!saved_in.empty()) screen.line("Report: ", saved_in, Ink::Dim);
  show_verdict(screen, report, next_step(report));
  return screen.take();
}

std::string render_findings(const Report& report, const CheckResult& check, const TerminalStyle& style) {
  Screen screen(style);
  for (const Finding& finding : check.findings) {
    if (&finding != &check.findings.front()) screen.blank();
    show_finding(screen, report, check, finding);
  }
  return screen.take();
}

}  // namespace rerunproof
