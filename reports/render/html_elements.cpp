#include <algorithm>
#include <numeric>

#include "model/text.h"
#include "reports/render/html.h"
#include "reports/safe_text.h"

namespace rerunproof {
namespace {

constexpr DiffLimits kPageDiffLimits = {.rows = 8, .columns = 40, .cell_length = 80};
constexpr std::size_t kPageRelationsSampled = 20;
constexpr std::size_t kPageOutputLines = 40;
constexpr std::size_t kPrintedColumns = 80;  // Characters of a table that fit on paper.

bool is_too_wide_to_print(const DiffTable& table) {
  std::vector<std::size_t> widths;
  for (const std::string& column : table.columns) widths.push_back(columns_of(column));
  for (const DiffTable::Line& line : table.lines) {
    for (std::size_t i = 0; i < std::min(widths.size(), line.values.size()); ++i)
      widths[i] = std::max(widths[i], columns_of(line.values[i].text));
  }
  return std::accumulate(widths.begin(), widths.end(), 2 * widths.size()) > kPrintedColumns;
}

Markup line_markup(const DiffTable::Line& line, const std::vector<std::string>& columns) {
  Markup cells;
  for (std::size_t i = 0; i < std::min(columns.size(), line.values.size()); ++i) {
    const DiffTable::Entry& value = line.values[i];
    cells += markup(R"(<td data-column="{}">{}</td>)", columns[i],
                    value.changed ? markup("<mark>{}</mark>", value.text) : markup("{}", value.text));
  }
  if (line.label.empty()) return markup("<tr>{}</tr>\n", cells);
  const char* kind = !line.expected ? "found" : line.label.starts_with("missing") ? "missing" : "expected";
  return markup("<tr class=\"{}\"><th scope=\"row\">{} {}</th>{}</tr>\n", kind, line.expected ? "−" : "+", line.label,
                cells);
}

Markup prose_markup(const std::string& text) {
  Markup prose;
  bool is_code = false;
  for (const std::string& part : split_at_code(text)) {
    prose += is_code ? markup("<code>{}</code>", part) : markup("{}", part);
    is_code = !is_code;
  }
  return prose;
}

Markup remark_markup(const Remark& remark) {
  Markup questions;
  for (const auto& [check, question] : remark.questions) questions += markup("<li><b>{}</b> {}</li>", check, question);
  return markup("<dt>{}</dt><dd>{}{}{}</dd>\n",
                remark.questions.size() > 1 ? count_of(remark.questions.size(), "check") : remark.subject,
                prose_markup(as_sentence(remark.text)), markup_if(R"(<ul class="quiet">{}</ul>)", questions),
                markup_if(R"(<p class="quiet">To enable: <code>{}</code></p>)", remark.enable));
}

Markup element_line_markup(const Element& element, std::size_t index) {
  const std::string& text = element.lines[index];
  const Markup label = markup_if("<b>{}:</b> ", element.label);
  switch (element.kind) {
    case Element::Kind::Text:
      break;
    case Element::Kind::Advice:
      return markup("<p>{}{}</p>", label, prose_markup(text));
    case Element::Kind::Command:
      return markup(R"(<p class="command"><code>{}</code><button class="copy scripted">Copy</button></p>)", text);
    case Element::Kind::Items:
      return element.remarks.empty() ? markup("<li>{}</li>\n", prose_markup(text))
                                     : remark_markup(element.remarks[index]);
    case Element::Kind::Steps:
      if (index + 1 != element.number) return markup("<li>{}</li>", text);
      return markup(R"(<li class="failing">{} <span class="badge fail">goes wrong</span></li>)", text);
    case Element::Kind::Rows:
      if (element.number >= kPageRelationsSampled) break;
      return markup("<p>{}</p>{}", text, table_markup("Rows that differ", diff_table(element.diff, kPageDiffLimits)));
    case Element::Kind::Output: {
      Markup lines;
      for (const std::string& line : last_lines(text, kPageOutputLines)) lines += markup("{}\n", line);
      return markup(R"(<details class="aside"{}><summary>{}</summary><pre>{}</pre></details>)",
                    element.is_minor ? "" : " open", kOutputTitle, lines);
    }
  }
  return element.is_minor ? markup(R"(<p class="quiet">{}</p>)", text) : markup("<p>{}{}</p>", label, text);
}

}  // namespace

Markup elements_markup(const Elements& elements) {
  Markup all;
  for (const Element& element : elements) {
    Markup lines;
    for (std::size_t i = 0; i < element.lines.size(); ++i) lines += element_line_markup(element, i);
    all += element.kind == Element::Kind::Steps   ? markup_if(R"(<ol class="steps">{}</ol>)", lines)
           : !element.remarks.empty()             ? markup(R"(<dl class="card facts remarks">{}</dl>)", lines)
           : element.kind == Element::Kind::Items ? markup_if("<ul>{}</ul>", lines)
                                                  : lines;
  }
  return all;
}

Markup table_markup(const std::string& label, const DiffTable& table) {
  if (table.lines.empty()) return {};
  Markup header = table.lines.front().label.empty() ? Markup() : markup("<td></td>");
  for (const std::string& column : table.columns) header += markup("<th>{}</th>", column);
  Markup lines;
  for (const DiffTable::Line& line : table.lines) lines += line_markup(line, table.columns);
  return markup(R"(<div class="scroll {}" tabindex="0" role="group" aria-label="{}">
<table><thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>{})",
                is_too_wide_to_print(table) ? "wide" : "narrow", label, header, lines,
                markup_if(R"(<p class="quiet">{}.</p>)", table.omitted));
}

}  // namespace rerunproof
