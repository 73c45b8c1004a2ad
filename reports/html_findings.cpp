#include "model/text.h"
#include "reports/damage.h"
#include "reports/diff_table.h"
#include "reports/html_parts.h"
#include "reports/safe_text.h"
#include "reports/wording.h"

namespace rerunproof {
namespace {

constexpr DiffLimits kPageDiffLimits = {.rows = 8, .columns = 40, .cell_length = 80};
constexpr std::size_t kPageRelationsSampled = 20;
constexpr std::size_t kPageOutputLines = 40;
constexpr std::size_t kPageFindingsShown = 300;
constexpr std::size_t kFindingsOpen = 5;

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

Markup diff_markup(const RelationDiff& shown) {
  Markup rows = markup("<p>{}</p>", damage_line(shown));
  const DiffTable table = diff_table(shown.diff, kPageDiffLimits);
  if (table.lines.empty()) return rows;
  Markup header = markup("<td></td>");
  for (const std::string& column : table.columns) header += markup("<th>{}</th>", column);
  Markup lines;
  for (const DiffTable::Line& line : table.lines) {
    Markup cells;
    for (const DiffTable::Entry& value : line.values) {
      cells += value.changed ? markup("<td><mark>{}</mark></td>", value.text) : markup("<td>{}</td>", value.text);
    }
    lines += markup("<tr class=\"{}\"><th scope=\"row\">{} {}</th>{}</tr>\n",
                    !line.expected                      ? "found"
                    : line.label.starts_with("missing") ? "missing"
                                                        : "expected",
                    line.expected ? "−" : "+", line.label, cells);
  }
  rows += scrolling_table("Rows that differ", header, lines);
  rows += markup_if(R"(<p class="quiet">{}.</p>)", table.omitted);
  return rows;
}

Markup rows_markup(const Report& report, const Finding& finding) {
  Markup rows;
  for (const RelationDiff& shown : shown_diffs(finding, kPageRelationsSampled)) rows += diff_markup(shown);
  if (report.redacted && !rows.empty()) rows += markup(R"(<p class="quiet">Cell values are redacted.</p>)");
  rows += markup_if("<p>{}</p>", unshown_line(finding));
  return rows;
}

Markup finding_markup(const Report& report, const ListedFinding& listed, std::size_t number, bool open) {
  const auto& [check, finding] = listed;
  const bool blocking = is_blocking(report, check, finding);
  Markup what;
  for (const std::string& line : detail_lines(finding)) what += markup("<p>{}</p>", line);
  what += output_markup(finding.output, finding.diff.samples.empty());

  Markup parts = markup_if("<dt>Steps</dt><dd>{}</dd>\n", steps_markup(finding));
  parts += markup_if("<dt>Rows</dt><dd>{}</dd>\n", rows_markup(report, finding));
  parts += markup_if("<dt>Detail</dt><dd>{}</dd>\n", what);
  parts += markup_if("<dt>Remove</dt><dd><code>{}</code></dd>\n", join(finding.clean_up, ", "));
  parts += markup_if("<dt>Fix</dt><dd>{}</dd>\n", prose_markup(finding.fix));
  parts +=
      markup_if(R"(<dt>Replay</dt><dd class="command"><code>{}</code><button class="copy scripted">Copy</button></dd>)",
                finding.replay);
  return markup(R"(<details class="card finding" id="finding-{}"{}>
<summary><span class="badge {}">{}</span><h3>{}</h3>{}</summary>
<dl class="facts">{}</dl>
</details>
)",
                number, blocking && open ? " open" : "", blocking ? "fail" : "waived", check.id, finding.summary,
                markup_if(R"(<span class="standing">{}</span>)", standing_label(report, check, finding)), parts);
}

}  // namespace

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
  // One flaw often fails several checks. Only its first finding starts unfolded.
  std::set<std::string> keys;
  for (std::size_t i = 0; i < std::min(findings.size(), kPageFindingsShown); ++i) {
    const bool is_new = keys.insert(findings[i].finding.key).second;
    all += finding_markup(report, findings[i], i + 1, is_new && keys.size() <= kFindingsOpen);
  }
  if (findings.size() > kPageFindingsShown) {
    all += markup(R"(<p class="quiet">report.json has {}.</p>)",
                  count_of(findings.size() - kPageFindingsShown, "more finding"));
  }
  return all;
}

}  // namespace rerunproof
