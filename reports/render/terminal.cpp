#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"
#include "reports/advice/check_profile.h"
#include "reports/names.h"
#include "reports/render/diff_table.h"
#include "reports/render/formats.h"
#include "reports/safe_text.h"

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
  explicit Screen(const TerminalStyle& style, bool is_brief = false) : style_(style), is_brief_(is_brief) {}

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

  void show(const std::string& indent, const Elements& elements, std::size_t output_lines = kRunOutputLines) {
    for (const Element& element : elements) {
      if (is_brief_ && element.is_minor) continue;
      for (std::size_t i = 0; i < element.lines.size(); ++i) show_line(indent, element, i, output_lines);
    }
  }

  void show(const Section& section, Ink ink = Ink::Bold) {
    if (section.title.empty()) return;
    blank();
    line(section.title, "", ink);
    show("  ", section.elements);
  }

  void show(const ShownFinding& shown, bool in_full) {
    if (!text_.empty()) blank();
    prose(shown.check + ": ", shown.finding.summary + shown.tag(), shown.is_blocking ? Ink::Red : Ink::Yellow,
          Ink::Bold);
    if (in_full) show("   ", shown.elements, kTerminalOutputLines);
  }

  bool is_brief() const { return is_brief_; }
  std::string take() { return std::move(text_); }

 private:
  void show_line(const std::string& indent, const Element& element, std::size_t index, std::size_t output_lines) {
    const std::string& text = element.lines[index];
    const std::string lead = element.label.empty() ? indent : fmt::format("{}{:<7} ", indent, element.label + ":");
    switch (element.kind) {
      case Element::Kind::Text:
      case Element::Kind::Advice:
        return prose(lead, text, Ink::Bold, element.is_minor ? Ink::Dim : Ink::Plain);
      case Element::Kind::Command:
        return line(element.label.empty() ? indent + "  " : lead, text, Ink::Bold);
      case Element::Kind::Items:
        return prose(indent + "- ", text);
      case Element::Kind::Steps: {
        const bool failing = index + 1 == element.number;
        return prose(fmt::format("{}{} {}. ", indent, failing ? '>' : ' ', index + 1), text,
                     failing ? Ink::Red : Ink::Dim);
      }
      case Element::Kind::Rows:
        prose(indent, text);
        if (element.number >= (is_brief_ ? 1 : kTerminalRelationsSampled)) return;
        for (const std::string& row : aligned_lines(diff_table(element.diff, kTerminalDiffLimits))) {
          const Ink ink = row.starts_with('-') ? Ink::Green : row.starts_with('+') ? Ink::Red : Ink::Dim;
          line(indent + "  ", row, Ink::Plain, ink);
        }
        return;
      case Element::Kind::Output:
        line(indent, kOutputTitle + std::string(":"));
        for (const std::string& row : last_lines(text, output_lines)) line(indent + "  | ", row, Ink::Dim);
    }
  }

  std::string painted(const std::string& text, Ink ink) const {
    if (!style_.colour || ink == Ink::Plain || trim(text).empty()) return text;
    return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(ink), text);
  }

  TerminalStyle style_;
  bool is_brief_;
  std::string text_;
};

// In brief, the plain passes share a line, and those that matter most to a rerun lead it.
void show_checks(Screen& screen, const std::vector<CheckLine>& checks) {
  std::size_t id_width = 0;
  std::size_t status_width = 0;
  for (const CheckLine& check : checks) {
    id_width = std::max(id_width, check.id.size());
    status_width = std::max(status_width, name_of(check.status).size());
  }
  std::vector<std::string> passed;
  for (const CheckLine& check : checks) {
    const std::string status = check.fails_the_run ? "FAIL" : name_of(check.status);
    const Ink ink = check.fails_the_run ? Ink::Red : check.status == Status::Pass ? Ink::Green : Ink::Yellow;
    if (screen.is_brief() && check.is_plain_pass) {
      passed.push_back(check.id);
    } else {
      screen.prose(fmt::format("  {:<{}}  {:<{}}  ", status, status_width, check.id, id_width), check.outcome, ink);
    }
  }
  std::ranges::sort(passed, {}, [](const std::string& id) { return std::pair(profile_of_check(id).bearing, id); });
  if (!passed.empty()) screen.prose(fmt::format("  {:<{}}  ", "pass", status_width), join(passed, ", "), Ink::Green);
}

}  // namespace

std::string render_terminal(const Document& document, const TerminalStyle& style, const std::string& saved_in) {
  Screen screen(style, !saved_in.empty());
  const bool has_checks = !document.report.checks.empty() && !stopped_before_checks(document.report);
  screen.prose(document.word + "  ", document.sentence, ink_of(document.tone), Ink::Bold);
  screen.show("  ", document.details);
  screen.show(document.blind_spots, Ink::Yellow);
  if (has_checks && !document.blind_spots.title.empty()) screen.blank();
  show_checks(screen, document.checks);
  if (screen.is_brief()) {
    if (has_checks) screen.show("  ", {element_of(Element::Kind::Text, untested_count(document.report), "Not tested")});
    for (const std::string& note : all_notes(document.report)) screen.prose("  Note: ", note, Ink::Bold);
  }
  std::map<std::string, std::size_t> shown;
  for (const Flaw& flaw : document.flaws) {
    screen.show(flaw[0], flaw[0].is_blocking && ++shown[flaw[0].check] <= kTerminalFindingsShown);
    screen.show("   ", {flaw[0].also});
  }
  screen.show(document.baseline);
  if (!screen.is_brief() && has_checks) screen.show(document.not_tested);
  if (!screen.is_brief()) screen.show(document.notes);
  if (has_checks) screen.show(document.rerun);
  screen.blank();
  screen.prose("", document.coverage, Ink::Plain, Ink::Dim);
  if (screen.is_brief()) screen.line("Report: ", saved_in, Ink::Dim);
  const std::string next = document.next_step.lines.empty() ? "" : " Next: " + document.next_step.lines[0];
  screen.prose(document.word + "  ", document.sentence + next, ink_of(document.tone), Ink::Bold);
  return screen.take();
}

std::string render_findings(const Document& document, const std::string& check, const TerminalStyle& style) {
  Screen screen(style);
  for (const Flaw& flaw : document.flaws) {
    for (const ShownFinding& shown : flaw) {
      if (shown.check == check) screen.show(shown, true);
    }
  }
  return screen.take();
}

std::string render_sections(const std::vector<Section>& sections) {
  Screen screen({});
  for (const Section& section : sections) screen.show(section);
  return std::string(trim(screen.take())) + '\n';
}

}  // namespace rerunproof
