#include "reports/render/index_formats.h"

#include <fmt/core.h>

#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

#include "model/text.h"
#include "reports/names.h"
#include "reports/render/formats.h"
#include "reports/render/html.h"
#include "reports/safe_text.h"

namespace rerunproof {
namespace {

constexpr std::size_t kFlawsInTheIndex = 3;
constexpr std::size_t kErrorLinesInTheIndex = 8;
constexpr std::size_t kErrorLengthOnThePage = 200;
constexpr std::size_t kRoomForIndexNotice = 200;

constexpr const char* kIndexStyle = R"(<style>
.totals { display: flex; flex-wrap: wrap; gap: 0.4rem; margin-top: 0.6rem; }
.pipelines { padding: 0; list-style: none; }
.pipeline { border-left: 4px solid var(--tone); break-inside: avoid; }
.pipeline h2 { margin: 0; font-size: 1.1rem; }
.pipeline dl { display: grid; grid-template-columns: minmax(0, 5fr) minmax(0, 2fr) minmax(0, 3fr); gap: 0.5rem 1.5rem; }
.pipeline dt { color: var(--quiet); font-size: 0.8125rem; }
.pipeline dd b { color: var(--tone); }
.pipeline .causes { margin-top: 0.6rem; padding-top: 0.6rem; border-top: 1px solid var(--line); }
@media screen and (max-width: 46rem) {
  .pipeline dl { grid-template-columns: minmax(0, 1fr) minmax(0, 1fr); }
  .pipeline header .quiet { flex-basis: 100%; order: 1; }
  .pipeline dl > :first-child { grid-column: 1 / -1; }
}
</style>)";

// What every format says of one pipeline. Only `document` and the pipeline's config and error hold a user's text.
struct IndexRow {
  const IndexedPipeline* pipeline;
  IndexVerdict verdict;
  std::optional<Document> document;
  RerunAdvice advice = {.answer = "Unknown.", .because = "It was not checked."};
  std::string depth = "none";
  std::string changes;  // Empty with no baseline.

  std::string word() const { return upper_case(index_verdict_name(verdict)); }
};

std::string depth_in_the_index(const Report& report) {
  if (stopped_before_checks(report)) return "none";
  const Coverage& coverage = report.coverage;
  std::string depth = coverage.exhaustive ? "exhaustive" : coverage.quick ? "quick" : coverage.light ? "light" : "full";
  const auto ran = std::ranges::count_if(report.checks, [](const CheckResult& check) { return check.cases > 0; });
  depth += ", " + count_of(static_cast<std::uint64_t>(ran), "check");
  if (coverage.cut_short) depth += ", out of time";
  if (report.shard.count > 1) depth += fmt::format(", shard {} of {}", report.shard.index, report.shard.count);
  return coverage.pipeline_runs == 0 ? depth + ", reused" : depth;
}

// One that this run did not find is known only by its key.
std::string flaw_named(const Report& report, const ComparedFinding& compared) {
  const CheckResult* check = find_check(report, compared.check);
  if (check == nullptr) return compared.key;
  const auto found = std::ranges::find(check->findings, compared.key, &Finding::key);
  return found == check->findings.end() || found->flaw.empty() ? compared.key : found->flaw;
}

std::string changes_in_the_index(const Report& report) {
  if (!report.baseline) return "no earlier report";
  const Comparison& baseline = *report.baseline;
  std::vector<std::string> parts;
  const auto add = [&](std::size_t count, const std::string& noun) {
    if (count > 0) parts.push_back(count_of(count, noun));
  };
  const auto findings = [&](Standing standing) {
    std::set<std::string> flaws;
    for (const ComparedFinding& each : baseline.findings) {
      if (each.standing == standing) flaws.insert(flaw_named(report, each));
    }
    return flaws.size();
  };
  for (const Standing standing : {Standing::New, Standing::Worse, Standing::Fixed, Standing::Untried})
    add(findings(standing), name_of(standing) + " flaw");
  add(baseline.lost_checks.size(), "lost check");
  if (!baseline.loosened.empty()) parts.emplace_back("a looser config");
  add(baseline.moved_metrics.size(), "moved metric");
  if (parts.empty()) parts.emplace_back("no change");
  add(findings(Standing::Known), "known flaw");
  return join(parts, ", ");
}

// Among those with one verdict, the ones that must not be rerun come first: a baseline only excuses their flaws.
std::vector<IndexRow> rows_of(const Index& index) {
  std::vector<IndexRow> rows;
  for (const IndexedPipeline& pipeline : index.pipelines) {
    IndexRow& row = rows.emplace_back(IndexRow{&pipeline, verdict_of(pipeline)});
    if (!index.baseline.empty()) row.changes = pipeline.report ? changes_in_the_index(*pipeline.report) : "unknown";
    if (!pipeline.report) continue;
    // Two configs may have one name, but no two folders do.
    Report report = *pipeline.report;
    report.name = pipeline.name;
    row.depth = depth_in_the_index(report);
    row.advice = row.document.emplace(std::move(report)).advice;
  }
  std::ranges::sort(rows, {}, [](const IndexRow& row) {
    return std::tuple(row.verdict, row.advice.tone != Verdict::Fail, row.advice.tone == Verdict::Pass,
                      row.pipeline->name);
  });
  return rows;
}

// "1 failed", "2 passed", for each verdict that occurs.
std::vector<std::pair<IndexVerdict, std::string>> totals_of(const std::vector<IndexRow>& rows) {
  std::vector<std::pair<IndexVerdict, std::string>> totals;
  for (const auto& [verdict, word] : {std::pair(IndexVerdict::Fail, "failed"),
                                      {IndexVerdict::Broken, "could not start"},
                                      {IndexVerdict::Inconclusive, "inconclusive"},
                                      {IndexVerdict::Pass, "passed"}}) {
    if (const auto count = std::ranges::count(rows, verdict, &IndexRow::verdict); count > 0)
      totals.emplace_back(verdict, fmt::format("{} {}", count, word));
  }
  return totals;
}

std::string index_sentence(const std::vector<IndexRow>& rows) {
  std::vector<std::string> parts;
  for (const auto& [verdict, total] : totals_of(rows)) parts.push_back(total);
  return fmt::format("{}: {}.", count_of(rows.size(), "pipeline"), and_list(parts));
}

std::string rerun_sentence(const std::vector<IndexRow>& rows) {
  const auto safe = std::ranges::count_if(rows, [](const IndexRow& row) { return row.advice.tone == Verdict::Pass; });
  return fmt::format("{} of {} can simply be rerun after a failure", safe, count_of(rows.size(), "pipeline"));
}

std::string index_word(const Index& index) { return upper_case(index_verdict_name(verdict_of(index))); }

std::string class_of(IndexVerdict verdict) {
  return index_verdict_name(verdict == IndexVerdict::Broken ? IndexVerdict::Inconclusive : verdict);
}

std::vector<std::string> error_lines_of(const IndexedPipeline& pipeline) {
  std::vector<std::string> lines = split(pipeline.error, '\n');
  lines.resize(std::min(lines.size(), kErrorLinesInTheIndex));
  for (std::string& line : lines) line = without_log_commands(printable(line, 1000));
  return lines;
}

Markup causes_markup(const IndexRow& row) {
  Markup causes;
  if (!row.document) {
    for (const std::string& line : error_lines_of(*row.pipeline))
      causes += markup("<p><code>{}</code></p>", printable(line, kErrorLengthOnThePage));
    return causes;
  }
  const std::vector<Flaw>& flaws = row.document->flaws;
  const bool has_a_blocking_flaw = !flaws.empty() && flaws.front().front().is_blocking;
  if (row.verdict != IndexVerdict::Pass && !has_a_blocking_flaw) causes += markup("<p>{}</p>", row.document->sentence);
  Markup items;
  for (std::size_t i = 0; i < std::min(flaws.size(), kFlawsInTheIndex); ++i) {
    const ShownFinding& shown = flaws[i].front();
    items += markup(R"(<li><a href="{}/report.html#finding-{}">{}</a>{}</li>)", row.pipeline->name, shown.number,
                    shown.finding.summary, shown.tag());
  }
  if (flaws.size() > kFlawsInTheIndex) items += markup("<li>And {} more.</li>", flaws.size() - kFlawsInTheIndex);
  return causes += markup_if("<ul>{}</ul>", items);
}

Markup pipeline_markup(const IndexRow& row) {
  const std::string& name = row.pipeline->name;
  return markup(
      R"(<li class="card pipeline {0}">
<header><h2>{1}</h2><span class="quiet">{2}</span><span class="badge">{3}</span></header>
<dl><div class="{4}"><dt>{5}</dt><dd><b>{6}</b> {7}</dd></div><div><dt>Depth</dt><dd>{8}</dd></div>{9}</dl>
{10}</li>
)",
      class_of(row.verdict), row.document ? markup(R"(<a href="{0}/report.html">{0}</a>)", name) : markup("{}", name),
      row.pipeline->config, row.word(), name_of(row.advice.tone), std::string(kRerunQuestion), row.advice.answer,
      row.advice.because, row.depth, markup_if("<div><dt>Since the baseline</dt><dd>{}</dd></div>", row.changes),
      markup_if(R"(<div class="causes">{}</div>)", causes_markup(row)));
}

std::string dropped_sentence(const Index& index) {
  return index.dropped.empty() ? "" : "In the baseline, but not in this run: " + and_list(index.dropped) + ".";
}

std::string indented(const std::vector<std::string>& lines) { return "    " + join(lines, "\n    ") + "\n\n"; }

}  // namespace

std::string render_index_html(const Index& index) {
  const std::vector<IndexRow> rows = rows_of(index);
  Markup totals;
  for (const auto& [verdict, total] : totals_of(rows))
    totals += markup(R"(<span class="badge {}">{}</span>)", class_of(verdict), total);
  Markup cards;
  std::string started;
  for (const IndexRow& row : rows) {
    cards += pipeline_markup(row);
    if (row.document) started = std::max(started, row.document->report.started);
  }
  const Markup body = markup(
      R"({}<header class="top"><b>rerunproof</b><nav></nav><button id="theme" class="scripted">Light or dark</button></header>
<main>
<section id="verdict" class="{}"><p><span class="badge">{}</span></p><h1>{}</h1>
<p class="totals">{}</p>{}</section>
<section aria-label="Pipelines, worst first"><ol class="pipelines">
{}</ol></section>
</main>
<footer>rerunproof {}{}{}</footer>
)",
      Markup{kIndexStyle}, class_of(verdict_of(index)), index_word(index), rerun_sentence(rows), totals,
      markup_if(R"(<p class="next">{}</p>)", dropped_sentence(index)), cards, index.harness_version,
      markup_if(" · {}", started), markup_if(" · compared with <code>{}</code>", index.baseline));
  return html_page(fmt::format("{}: {} · rerunproof", index_word(index), count_of(rows.size(), "pipeline")), body);
}

std::string render_index_markdown(const Index& index) {
  const std::vector<IndexRow> rows = rows_of(index);
  const bool has_baseline = !index.baseline.empty();
  std::string text = fmt::format("## rerunproof: {}\n\n{}\n\n", index_word(index), index_sentence(rows));
  text += fmt::format("| pipeline | verdict | May I just rerun it? | depth |{}\n|---|---|---|---|{}\n",
                      has_baseline ? " since the baseline |" : "", has_baseline ? "---|" : "");
  bool is_cut = false;
  const auto add = [&](const std::string& part) {
    const bool fits = text.size() + part.size() + kRoomForIndexNotice <= kLargestMarkdown;
    if (fits) text += part;
    is_cut = is_cut || !fits;
  };
  for (const IndexRow& row : rows) {
    add(fmt::format("| `{}` | {} | {} | {} |{}\n", row.pipeline->name, row.word(), row.advice.answer, row.depth,
                    has_baseline ? " " + row.changes + " |" : ""));
  }
  text += "\n";
  if (!index.dropped.empty()) add(indented({without_log_commands(printable(dropped_sentence(index), 1000))}));
  for (const IndexRow& row : rows) {
    if (row.verdict == IndexVerdict::Pass) continue;
    add(fmt::format("<details><summary>{} <code>{}</code></summary>\n\n{}\n</details>\n\n", row.word(),
                    row.pipeline->name,
                    row.document ? render_markdown(*row.document) : indented(error_lines_of(*row.pipeline))));
  }
  return is_cut ? text + "The rest does not fit here, and is in index.html.\n" : text;
}

std::string render_index_junit(const Index& index) {
  pugi::xml_document whole;
  pugi::xml_node suites = whole.append_child("testsuites");
  suites.append_attribute("name") = "rerunproof";
  std::map<std::string, double> totals;
  for (const IndexRow& row : rows_of(index)) {
    const IndexedPipeline& pipeline = *row.pipeline;
    pugi::xml_document own;
    own.load_string(
        render_junit(row.document.value_or(Report{.name = pipeline.name, .reason = pipeline.error})).c_str());
    for (const pugi::xml_node& suite : own.child("testsuites").children("testsuite")) {
      suites.append_copy(suite);
      for (const char* count : {"tests", "failures", "errors", "time"})
        totals[count] += suite.attribute(count).as_double();
    }
  }
  for (const auto& [count, total] : totals)
    suites.append_attribute(count.c_str()) = fmt::format("{:.{}f}", total, count == "time" ? 3 : 0).c_str();
  std::ostringstream text;
  whole.save(text, "  ");
  return std::move(text).str();
}

std::string render_index_terminal(const Index& index, const std::string& saved_in) {
  const std::vector<IndexRow> rows = rows_of(index);
  std::size_t widest = 0;
  for (const IndexRow& row : rows) widest = std::max(widest, columns_of(row.pipeline->name));
  std::string text = "\n";
  for (const IndexRow& row : rows) {
    const std::string& name = row.pipeline->name;
    text += fmt::format("  {:<12}  {}{}  Rerun it? {} ({}{})\n", row.word(), name,
                        std::string(widest - columns_of(name), ' '), row.advice.answer, row.depth,
                        row.changes.empty() ? "" : "; " + row.changes);
  }
  if (!index.dropped.empty()) text += "\n" + without_log_commands(printable(dropped_sentence(index))) + "\n";
  return text + fmt::format("\n{}  {} All are in {}\n", index_word(index), index_sentence(rows),
                            without_log_commands(printable(saved_in)));
}

}  // namespace rerunproof
