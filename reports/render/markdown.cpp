#include <fmt/core.h>

#include <cctype>

#include "model/text.h"
#include "reports/names.h"
#include "reports/render/diff_table.h"
#include "reports/render/formats.h"
#include "reports/safe_text.h"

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

// The harness's own advice, whose `backticks` mark code. In a code span, nothing else is markup.
std::string prose(const std::string& text) {
  const std::vector<std::string> parts = split_at_code(printable(text, kMarkdownTextLength));
  std::string markdown;
  for (std::size_t i = 0; i < parts.size(); ++i) markdown += i % 2 == 1 ? "`" + parts[i] + "`" : escaped_part(parts[i]);
  return without_log_commands(markdown);
}

std::string markdown_line(const Element& element, std::size_t index) {
  const std::string& text = element.lines[index];
  const std::string label = element.label.empty() ? "" : "**" + escaped(element.label) + ":** ";
  const char* end_of_item = index + 1 == element.lines.size() ? "\n\n" : "\n";
  switch (element.kind) {
    case Element::Kind::Text:
      break;
    case Element::Kind::Advice:
      return label + prose(text) + "\n\n";
    case Element::Kind::Command:
      return code_block({printable(text)}, "text");
    case Element::Kind::Items:
      return "- " + escaped(text) + end_of_item;
    case Element::Kind::Steps:
      return fmt::format("{}. {}{}{}", index + 1, escaped(text), index + 1 == element.number ? " **← goes wrong**" : "",
                         end_of_item);
    case Element::Kind::Rows:
      if (element.number >= kMarkdownRelationsSampled) break;
      return escaped(text) + "\n\n" + code_block(aligned_lines(diff_table(element.diff, kMarkdownDiffLimits)), "diff");
    case Element::Kind::Output:
      return element.is_minor ? ""
                              : kOutputTitle + (":\n\n" + code_block(last_lines(text, kMarkdownOutputLines), "text"));
  }
  return label + escaped(text) + "\n\n";
}

std::vector<std::string> markdown_lines(const Elements& elements) {
  std::vector<std::string> lines;
  for (const Element& element : elements) {
    for (std::size_t i = 0; i < element.lines.size(); ++i) lines.push_back(markdown_line(element, i));
  }
  return lines;
}

// Takes whole parts while they fit.
class Summary {
 public:
  bool try_add(const std::string& part, std::size_t room_to_leave) {
    if (text_.size() + part.size() + room_to_leave + kRoomForCutNotice > kLargestMarkdown) return false;
    text_ += part;
    return true;
  }
  void add(const std::string& part, std::size_t room_to_leave = 0) {
    if (!try_add(part, room_to_leave)) ++left_out_;
  }
  void add(const Section& section) {
    if (!section.title.empty()) add("### " + escaped(section.title) + "\n\n");
    for (const std::string& line : markdown_lines(section.elements)) add(line);
  }
  std::string finish() const {
    if (left_out_ == 0) return text_;
    return text_ + "\n**This summary leaves out " + count_of(left_out_, "entry", "entries") + ". See report.html.**\n";
  }

 private:
  std::string text_;
  std::size_t left_out_ = 0;
};

std::string checks_table(const std::vector<CheckLine>& checks) {
  std::string rows;
  for (const CheckLine& check : checks) {
    rows += fmt::format("| {} | {} | {} |\n", escaped(check.id),
                        check.fails_the_run ? "**fail**" : name_of(check.status), escaped(check.outcome));
  }
  return rows.empty() ? "" : "| Check | Status | Result |\n|---|---|---|\n" + rows + '\n';
}

}  // namespace

std::string render_markdown(const Document& document) {
  Summary summary;
  summary.add("## rerunproof: " + document.word + "\n\n" + escaped(document.sentence) + "\n\n");
  for (const Section& section :
       {Section{"", document.details}, Section{"", {document.next_step}}, document.blind_spots, document.rerun})
    summary.add(section);
  summary.add(checks_table(document.checks) + escaped(document.coverage) + "\n\n");
  for (const Flaw& flaw : document.flaws) {
    const std::string title = escaped(flaw[0].title()) + "\n\n";
    const std::string also = join(markdown_lines({flaw[0].also}), "");
    const std::string in_full = "### " + title + join(markdown_lines(flaw[0].elements), "") + also;
    if (!flaw[0].is_blocking || !summary.try_add(in_full, 2 * kRoomAfterFindings))
      summary.add("#### " + title + also, kRoomAfterFindings);
  }
  for (const Section& section : {document.baseline, document.not_tested, document.notes}) summary.add(section);
  return summary.finish();
}

}  // namespace rerunproof
