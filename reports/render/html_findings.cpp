#include <algorithm>
#include <numeric>

#include "model/text.h"
#include "reports/advice/rerun_advice.h"
#include "reports/damage.h"
#include "reports/render/diff_table.h"
#include "reports/render/html_parts.h"
#include "reports/safe_text.h"
#include "reports/wording.h"

namespace rerunproof {
namespace {

constexpr DiffLimits kPageDiffLimits = {.rows = 8, .columns = 40, .cell_length = 80};
constexpr std::size_t kPageRelationsSampled = 20;
constexpr std::size_t kPageOutputLines = 40;
constexpr std::size_t kPageFindingsShown = 300;
constexpr std::size_t kFlawsOpen = 5;
constexpr std::size_t kFlawsOnFirstScreen = 4;
constexpr std::size_t kPrintedColumns = 80;  // Characters of a table that fit on paper.

Markup steps_markup(const Finding& finding) {
  Markup items;
  for (std::size_t i = 0; i < finding.steps.size(); ++i) {
    items += i + 1 == finding.failing_step
                 ? markup(R"(<li class="failing">{} <span class="badge fail">goes wrong</span></li>)", finding.steps[i])
                 : markup("<li>{}</li>", finding.steps[i]);
  }
  Markup steps = markup_if(R"(<ol class="steps">{}</ol>)", items);
  steps += markup_if(R"(<p class="quiet">{}</p>)", extent_line(finding));
  return steps;
}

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

Markup diff_markup(const RelationDiff& shown) {
  return markup("<p>{}</p>{}", damage_line(shown),
                table_markup("Rows that differ", diff_table(shown.diff, kPageDiffLimits)));
}

Markup rows_markup(const Report& report, const Finding& finding) {
  Markup rows;
  for (const RelationDiff& shown : shown_diffs(finding, kPageRelationsSampled)) rows += diff_markup(shown);
  if (report.redacted && !rows.empty()) rows += markup(R"(<p class="quiet">Cell values are redacted.</p>)");
  rows += markup_if("<p>{}</p>", unshown_line(finding));
  return rows;
}

Markup finding_markup(const Report& report, const ListedFinding& listed, std::size_t number, bool open,
                      const Markup& also) {
  const auto& [check, finding] = listed;
  const bool blocking = is_blocking(report, check, finding);
  Markup what;
  for (const std::string& line : detail_lines(finding)) what += markup("<p>{}</p>", line);
  what += output_markup(finding.output, finding.diff.samples.empty());

  Markup parts = markup_if("<dt>Steps</dt><dd>{}</dd>\n", steps_markup(finding));
  parts += markup_if("<dt>Rows</dt><dd>{}</dd>\n", rows_markup(report, finding));
  parts += markup_if("<dt>Detail</dt><dd>{}</dd>\n", what);
  parts += markup_if("<dt>Remove</dt><dd>{}</dd>\n", clean_up_line(finding));
  parts += markup_if("<dt>Fix</dt><dd>{}</dd>\n", prose_markup(finding.fix));
  if (!finding.replay.empty()) {
    parts += markup(
        R"(<dt>Replay</dt><dd><p class="command"><code>{}</code><button class="copy scripted">Copy</button></p>{}</dd>)",
        finding.replay, markup_if(R"(<p class="quiet">{}</p>)", replay_folder_line(report)));
  }
  return markup(R"(<details class="card finding" id="finding-{}" data-headline="{}: {}"{}>
<summary><span class="badge {}">{}</span><h3>{}</h3>{}</summary>
<dl class="facts">{}</dl>{}
</details>
)",
                number, check.id, headline_of(finding), blocking && open ? " open" : "", blocking ? "fail" : "waived",
                check.id, finding.summary,
                markup_if(R"(<span class="standing">{}</span>)", standing_label(report, check, finding)), parts,
                markup_if(R"(<p class="quiet also">Other checks saw the same flaw:</p>{})", also));
}

}  // namespace

Markup table_markup(const std::string& label, const DiffTable& table) {
  if (table.lines.empty()) return {};
  Markup header = table.lines.front().label.empty() ? Markup() : markup("<td></td>");
  for (const std::string& column : table.columns) header += markup("<th>{}</th>", column);
  Markup lines;
  for (const DiffTable::Line& line : table.lines) lines += line_markup(line, table.columns);
  return markup(R"(<div class="{}">{}</div>{})", is_too_wide_to_print(table) ? "wide" : "narrow",
                scrolling_table(label, header, lines), markup_if(R"(<p class="quiet">{}.</p>)", table.omitted));
}

Markup output_markup(const std::string& output, bool open) {
  Markup lines;
  for (const std::string& line : last_lines(output, kPageOutputLines)) lines += markup("{}\n", line);
  if (lines.empty()) return {};
  return markup(R"(<details class="aside"{}><summary>The pipeline's last output</summary><pre>{}</pre></details>)",
                open ? " open" : "", lines);
}

Markup findings_markup(const Report& report) {
  const std::vector<ListedFinding> findings = listed_findings(report);
  Markup all;
  std::size_t flaws = 0;
  std::size_t shown = 0;
  for (const Flaw& flaw : flaws_among(report, findings)) {
    if (shown >= kPageFindingsShown) break;
    shown += flaw.size();
    Markup also;
    for (std::size_t i = 1; i < flaw.size(); ++i)
      also += finding_markup(report, findings[flaw[i]], flaw[i] + 1, false, {});
    all += finding_markup(report, findings[flaw.front()], flaw.front() + 1, ++flaws <= kFlawsOpen, also);
  }
  if (shown < findings.size())
    all += markup(R"(<p class="quiet">report.json has {}.</p>)", count_of(findings.size() - shown, "more finding"));
  return all;
}

Markup flaws_markup(const Report& report) {
  const std::vector<ListedFinding> findings = listed_findings(report);
  const std::vector<Flaw> flaws = flaws_among(report, findings);
  if (flaws.empty()) return {};
  Markup items;
  for (std::size_t i = 0; i < std::min(flaws.size(), kFlawsOnFirstScreen); ++i) {
    std::vector<std::string> checks;
    for (const std::size_t place : flaws[i]) checks.push_back(findings[place].check.id);
    const auto& [check, finding] = findings[flaws[i].front()];
    items += markup(R"(<li><a href="#finding-{}">{}</a> <span class="quiet">Seen by {}{}.</span></li>)",
                    flaws[i].front() + 1, finding.summary, and_list(checks),
                    markup_if("; {}", standing_label(report, check, finding)));
  }
  if (flaws.size() > kFlawsOnFirstScreen)
    items += markup(R"(<li><a href="#findings">{} more</a></li>)", flaws.size() - kFlawsOnFirstScreen);
  return markup(R"(<div class="card flaws"><h2>{}</h2><ul>{}</ul></div>)", count_of(flaws.size(), "flaw"), items);
}

}  // namespace rerunproof
