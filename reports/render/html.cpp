#include "reports/render/html.h"

#include <algorithm>

#include "model/text.h"
#include "reports/advice/blind_spots.h"
#include "reports/advice/check_profile.h"
#include "reports/advice/next_step.h"
#include "reports/advice/rerun_advice.h"
#include "reports/names.h"
#include "reports/render/html_parts.h"
#include "reports/wording.h"

namespace rerunproof {
namespace {

constexpr std::size_t kLongHeadline = 120;

Markup list_markup(const std::vector<std::string>& texts) {
  Markup items;
  for (const std::string& text : texts) items += markup("<li>{}</li>\n", prose_markup(text));
  return markup_if("<ul>{}</ul>", items);
}

Markup advice_markup(const Report& report) {
  const RerunAdvice advice = rerun_advice(report);
  return markup(R"(<div class="card advice {}"><h2>{}</h2><p class="answer">{}</p><p>{}</p>{}</div>)",
                name_of(advice.tone), kRerunQuestion, advice.answer, advice.because,
                markup_if("<h3>Before a rerun</h3>{}", list_markup(advice.first)));
}

Markup blind_spots_markup(const Report& report) {
  const std::optional<BlindSpotNotice> notice = blind_spot_notice(report);
  if (!notice) return {};
  Markup items;
  for (const std::string& spot : notice->spots) items += markup("<li>{}</li>\n", spot);
  return markup(
      R"(<div class="card blind inconclusive"><h2>{}</h2><ul>{}</ul><p>{}</p>
<p class="command"><code>{}</code><button class="copy scripted">Copy</button></p><p class="quiet">{}</p></div>)",
      notice->title, items, notice->advice, notice->config_line, prose_markup(notice->strictness));
}

Markup figures_markup(const Report& report) {
  if (report.checks.empty() || stopped_before_checks(report)) return {};
  const auto figure = [](const std::string& value, const char* label) {
    return markup("<div><dt>{}</dt><dd>{}</dd></div>", label, value);
  };
  const auto share = [](std::uint64_t part, std::uint64_t whole) {
    return with_commas(part) + " of " + with_commas(whole);
  };
  const auto with_status = [&](Status status) {
    return std::ranges::count(report.checks, status, &CheckResult::status);
  };
  const Coverage& coverage = report.coverage;
  Markup figures =
      figure(share(with_status(Status::Pass), report.checks.size() - with_status(Status::Skipped)), "checks passed");
  figures += figure(share(coverage.points_covered, coverage.points), "kill points covered");
  figures += figure(with_commas(coverage.distinct_states), "distinct crash states");
  figures += figure(with_commas(coverage.pipeline_runs), "pipeline runs");
  return markup(R"(<dl class="figures">{}</dl>)", figures);
}

Markup verdict_markup(const Report& report) {
  const std::string sentence = verdict_sentence(report);
  Markup doubt;
  if (report.reason && report.verdict == Verdict::Fail) doubt = markup("<p>Also in doubt: {}</p>", *report.reason);
  doubt += output_markup(report.output, true);
  doubt += markup_if(R"(<p class="next"><b>Next:</b> {}</p>)", prose_markup(next_step(report)));
  return markup(
      R"(<section id="verdict">
<p><span class="badge {}">{}</span>{}</p>
<h1{}>{}</h1>
{}{}
<div class="summary">{}{}</div>
{}{}</section>
)",
      name_of(report.verdict), verdict_word(report.verdict),
      report.shard.count > 1 ? markup(R"( <span class="badge inconclusive">one shard only</span>)") : Markup{},
      sentence.size() > kLongHeadline ? markup(R"( class="long")") : Markup{}, sentence,
      markup_if(R"(<p class="quiet"><code>{}</code></p>)", report.command), doubt, advice_markup(report),
      figures_markup(report), blind_spots_markup(report), flaws_markup(report));
}

Markup checks_markup(const Report& report) {
  if (stopped_before_checks(report)) return {};
  const std::vector<ListedFinding> findings = listed_findings(report);
  Markup rows;
  for (const CheckResult& check : report.checks) {
    if (check.status == Status::Skipped) continue;
    Markup outcome = markup("{}", check_outcome(report, check));
    const auto first =
        std::ranges::find_if(findings, [&](const ListedFinding& listed) { return &listed.check == &check; });
    if (first != findings.end())
      outcome = markup(R"(<a href="#finding-{}">{}</a>)", first - findings.begin() + 1, outcome);
    rows += markup(
        "<li><span class=\"badge {0}\">{0}</span><b>{1}</b><span class=\"question\">{2}</span><span "
        "class=\"outcome\">{3}</span></li>\n",
        name_of(check.status), check.id, std::string(profile_of_check(check.id).question), outcome);
  }
  return markup_if(R"(<ul class="card checks">{}</ul>)", rows);
}

Markup remarks_markup(const std::vector<Remark>& remarks, const char* if_none) {
  Markup entries;
  for (const Remark& remark : remarks) {
    entries += markup("<dt>{}</dt><dd>{}{}</dd>\n", remark.subject, prose_markup(as_sentence(remark.text)),
                      markup_if(R"(<p class="quiet">To enable: <code>{}</code></p>)", remark.enable));
  }
  return entries.empty() ? markup_if("<p>{}</p>", std::string(if_none))
                         : markup(R"(<dl class="card facts remarks">{}</dl>)", entries);
}

Markup baseline_markup(const Report& report) {
  if (!report.baseline) return {};
  const auto count = [&](Standing standing) {
    return std::ranges::count_if(report.baseline->findings, [&](const ComparedFinding& compared) {
      return compared.standing == standing && !compared.key.empty();
    });
  };
  return markup(
      R"(<p class="lead">Findings, compared with <code>{}</code>: {} new, {} worse, {} known, {} fixed, {} not tried again.</p>{})",
      report.baseline->file, count(Standing::New), count(Standing::Worse), count(Standing::Known),
      count(Standing::Fixed), count(Standing::Untried), remarks_markup(baseline_changes(report), ""));
}

Markup notes_markup(const Report& report) {
  std::vector<std::string> notes = all_notes(report);
  std::vector<std::string> shapes;
  for (const auto& [shape, count] : report.shapes) shapes.push_back(shape + " ×" + with_commas(count));
  if (!shapes.empty()) notes.push_back("Generated batches held: " + join(shapes, ", ") + ".");
  return list_markup(notes);
}

}  // namespace

Markup prose_markup(const std::string& text) {
  Markup prose;
  bool is_code = false;
  for (const std::string& part : split_at_code(text)) {
    prose += is_code ? markup("<code>{}</code>", part) : markup("{}", part);
    is_code = !is_code;
  }
  return prose;
}

Markup scrolling_table(const std::string& label, const Markup& header_cells, const Markup& rows) {
  return markup(
      R"(<div class="scroll" tabindex="0" role="group" aria-label="{}"><table><thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>)",
      label, header_cells, rows);
}

std::string render_html(const Report& report, const std::vector<HtmlSection>& extra,
                        const std::optional<HtmlCover>& cover) {
  std::vector<HtmlSection> sections = extra;
  sections.push_back({"baseline", "Since the baseline", baseline_markup(report)});
  sections.push_back({"timeline", "Timeline", timelines_markup(report)});
  sections.push_back({"findings", "Findings", findings_markup(report)});
  sections.push_back({"checks", "Checks", checks_markup(report)});
  sections.push_back({"metrics", "Metrics", metrics_markup(report)});
  sections.push_back(
      {"not-tested", "Not tested",
       remarks_markup(not_tested(report),
                      report.reason ? "The run did not get as far as every check."
                                    : "Every check ran all that it planned, and every column was compared.")});
  sections.push_back({"notes", "Notes", notes_markup(report)});

  Markup menu;
  Markup content = cover ? cover->section : verdict_markup(report);
  for (const HtmlSection& section : sections) {
    if (section.body.empty()) continue;
    menu += markup(R"(<a href="#{}">{}</a>)", section.id, section.title);
    content += markup("<section id=\"{}\">\n<h2>{}</h2>\n{}</section>\n", section.id, section.title, section.body);
  }
  const Markup body = markup(
      R"(<header class="top"><b>rerunproof</b><nav aria-label="Sections">{}</nav><button id="theme" class="scripted">Light or dark</button></header>
<main>
{}</main>
<footer>rerunproof {} · {} · {}</footer>
)",
      menu, content, report.harness_version, report.started, coverage_line(report));
  return html_page((cover ? cover->word : verdict_word(report.verdict)) + ": " + report.name + " · rerunproof", body);
}

}  // namespace rerunproof
