#include "reports/render/markdown.h"

#include <fmt/core.h>

#include <cctype>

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

constexpr DiffLimits kMarkdownDiffLimits = {.rows = 6, .columns = 8, .cell_length = 40};
constexpr std::size_t kMarkdownRelationsSampled = 6;
constexpr std::size_t kMarkdownTextLength = 1000;
constexpr std::size_t kMarkdownOutputLines = 12;
constexpr std::size_t kRoomForCutNotice = 200;
constexpr std::size_t kRoomAfterFindings = 12'000;

bool is_word_letter(std::string_view text, std::size_t at) {
  return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
}

// Escapes only what could be taken for markup where it stands, so that the file also reads well unrendered.
bool needs_backslash(std::string_view text, std::size_t at) {
  const std::string_view before = text.substr(0, at);
  const bool opens_line = before.find_first_not_of("0123456789") == std::string_view::npos;
  switch (text[at]) {
    case '_':
      return at == 0 || !is_word_letter(text, at - 1) || !is_word_letter(text, at + 1);
    case ':':  // A link or an emoji.
      return at + 1 < text.size() && text[at + 1] != ' ';
    case '.':
      return opens_line || lower_case(before).ends_with("www");
    case ')':
      return opens_line;
    case '-':
    case '+':
    case '=':
      return at == 0;
    default:
      return std::string_view("\\`*[]<>&|~$#").find(text[at]) != std::string_view::npos;
  }
}

// Of printable text.
std::string escaped_part(std::string_view text) {
  std::string markdown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (needs_backslash(text, at)) markdown += '\\';
    markdown += text[at];
    // GitHub finds mentions and addresses after it has undone backslashes. A zero-width space stops it.
    if (text[at] == '@') markdown += "&#8203;";
  }
  return markdown;
}

std::string escaped(std::string_view text) { return escaped_part(trim(printable(text, kMarkdownTextLength))); }

// Of printable lines, with a fence that none of them can close.
std::string code_block(const std::vector<std::string>& lines, std::string_view language) {
  if (lines.empty()) return "";
  std::string body;
  for (const std::string& line : lines) body += without_log_commands(line) + '\n';
  std::string fence = "```";
  while (body.find(fence) != std::string::npos) fence += fence;
  return fmt::format("{0}{1}\n{2}{0}\n\n", fence, language, body);
}

std::string paragraph(std::string_view text) { return text.empty() ? "" : escaped(text) + "\n\n"; }

// The harness's own advice, whose `backticks` mark code. In a code span, nothing else is markup.
std::string prose(const std::string& text) {
  const std::vector<std::string> parts = split_at_code(printable(text, kMarkdownTextLength));
  std::string markdown;
  for (std::size_t i = 0; i < parts.size(); ++i) markdown += i % 2 == 1 ? "`" + parts[i] + "`" : escaped_part(parts[i]);
  return without_log_commands(markdown);
}

std::string output_block(std::string_view output) {
  const std::string block = code_block(last_lines(output, kMarkdownOutputLines), "text");
  return block.empty() ? "" : "The pipeline's last output:\n\n" + block;
}

std::string finding_title(const Report& report, const CheckResult& check, const Finding& finding) {
  const std::string standing = standing_label(report, check, finding);
  return escaped(check.id + ": " + finding.summary + (standing.empty() ? "" : " (" + standing + ")"));
}

std::string finding_section(const Report& report, const CheckResult& check, const Finding& finding) {
  std::string text = "### " + finding_title(report, check, finding) + "\n\n";
  for (const std::string& line : detail_lines(finding)) text += paragraph(line);
  for (std::size_t i = 0; i < finding.steps.size(); ++i) {
    text += fmt::format("{}. {}{}\n", i + 1, escaped(finding.steps[i]),
                        i + 1 == finding.failing_step ? " **← goes wrong**" : "");
  }
  if (!finding.steps.empty()) text += '\n';
  text += paragraph(extent_line(finding));
  for (const RelationDiff& shown : shown_diffs(finding, kMarkdownRelationsSampled)) {
    text +=
        paragraph(damage_line(shown)) + code_block(aligned_lines(diff_table(shown.diff, kMarkdownDiffLimits)), "diff");
  }
  text += paragraph(unshown_line(finding)) + output_block(finding.output);
  if (has_clean_up(finding)) text += "**Remove first:** " + paragraph(clean_up_line(finding));
  if (!finding.fix.empty()) text += "**Fix:** " + prose(finding.fix) + "\n\n";
  if (finding.replay.empty()) return text;
  return text + code_block({printable(finding.replay)}, "sh") + paragraph(replay_folder_line(report));
}

// Takes whole parts while they fit.
class Document {
 public:
  bool try_add(const std::string& part, std::size_t room_to_leave) {
    if (text_.size() + part.size() + room_to_leave + kRoomForCutNotice > kLargestMarkdown) return false;
    text_ += part;
    return true;
  }
  void add(const std::string& part, std::size_t room_to_leave = 0) {
    if (!try_add(part, room_to_leave)) ++left_out_;
  }
  std::string finish() const {
    if (left_out_ == 0) return text_;
    return text_ + "\n**This summary leaves out " + count_of(left_out_, "entry", "entries") + ". See report.html.**\n";
  }

 private:
  std::string text_;
  std::size_t left_out_ = 0;
};

void add_blind_spots(Document& document, const Report& report) {
  const std::optional<BlindSpotNotice> notice = blind_spot_notice(report);
  if (!notice) return;
  std::string text = "**" + escaped(notice->title) + "**\n\n";
  for (const std::string& spot : notice->spots) text += "- " + escaped(spot) + '\n';
  text += '\n' + paragraph(notice->advice) + code_block({printable(notice->config_line)}, "yaml");
  document.add(text + prose(notice->strictness) + "\n\n");
}

void add_advice(Document& document, const Report& report) {
  const RerunAdvice advice = rerun_advice(report);
  std::string text = fmt::format("**{}** {}", kRerunQuestion, paragraph(advice.answer + " " + advice.because));
  for (const std::string& step : advice.first) text += "- " + escaped(step) + '\n';
  document.add(advice.first.empty() ? text : text + '\n');
}

void add_checks(Document& document, const Report& report) {
  std::string rows;
  for (const CheckResult& check : report.checks) {
    if (check.status == Status::Skipped) continue;
    rows += fmt::format("| {} | {} | {} |\n", escaped(check.id),
                        fails_the_run(report, check) ? "**fail**" : name_of(check.status),
                        escaped(check_outcome(report, check)));
  }
  if (!rows.empty()) document.add("| Check | Status | Result |\n|---|---|---|\n" + rows + '\n');
}

void add_findings(Document& document, const Report& report) {
  const std::vector<ListedFinding> findings = listed_findings(report);
  for (const Flaw& flaw : flaws_among(report, findings)) {
    const auto& [check, finding] = findings[flaw.front()];
    std::string also;
    for (std::size_t i = 1; i < flaw.size(); ++i)
      also += "- Also seen by " + finding_title(report, findings[flaw[i]].check, findings[flaw[i]].finding) + '\n';
    if (!also.empty()) also += '\n';
    const bool in_full = is_blocking(report, check, finding) &&
                         document.try_add(finding_section(report, check, finding) + also, 2 * kRoomAfterFindings);
    if (!in_full) document.add("#### " + finding_title(report, check, finding) + "\n\n" + also, kRoomAfterFindings);
  }
}

void add_list(Document& document, const std::string& heading, const std::vector<std::string>& items) {
  if (items.empty()) return;
  document.add("### " + heading + "\n\n");
  for (const std::string& item : items) document.add("- " + escaped(item) + '\n');
  document.try_add("\n", 0);
}

std::vector<std::string> spelt(const std::vector<Remark>& remarks) {
  std::vector<std::string> lines;
  for (const Remark& remark : remarks) lines.push_back(one_line(remark));
  return lines;
}

}  // namespace

std::string render_markdown(const Report& report) {
  Document document;
  document.add("## rerunproof: " + verdict_word(report.verdict) + "\n\n" + paragraph(verdict_sentence(report)));
  if (report.reason && report.verdict == Verdict::Fail) document.add(paragraph("Also in doubt: " + *report.reason));
  document.add(output_block(report.output));
  if (const std::string step = next_step(report); !step.empty()) document.add("**Next:** " + prose(step) + "\n\n");
  add_blind_spots(document, report);
  add_advice(document, report);
  if (!stopped_before_checks(report)) add_checks(document, report);
  document.add(paragraph(coverage_line(report)));
  add_findings(document, report);
  add_list(document, "Since the baseline", spelt(baseline_changes(report)));
  add_list(document, "Not tested", spelt(not_tested(report)));
  add_list(document, "Notes", all_notes(report));
  return document.finish();
}

}  // namespace rerunproof
