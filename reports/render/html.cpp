#include "reports/render/html.h"

#include <algorithm>
#include <utility>

#include "model/text.h"
#include "reports/advice/check_profile.h"
#include "reports/damage.h"
#include "reports/names.h"

namespace rerunproof {
namespace {

constexpr std::size_t kLongHeadline = 120;
constexpr std::size_t kPageFindingsShown = 300;
constexpr std::size_t kFlawsOpen = 5;
constexpr std::size_t kFlawsOnFirstScreen = 4;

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
  figures +=
      figure(coverage.quick ? "a sample" : share(coverage.points_covered, coverage.points), "kill points covered");
  figures += coverage.quick ? figure("quick", "depth")
                            : figure(with_commas(coverage.distinct_states), "distinct crash states");
  figures += figure(with_commas(coverage.pipeline_runs), "pipeline runs");
  return markup(R"(<dl class="figures">{}</dl>)", figures);
}

Markup link_to(const ShownFinding& shown) {
  return markup(R"(<a href="#finding-{}">{}</a>)", shown.number, shown.finding.summary);
}

Markup first_flaws_markup(const std::vector<Flaw>& flaws) {
  if (flaws.empty()) return {};
  Markup items;
  for (std::size_t i = 0; i < std::min(flaws.size(), kFlawsOnFirstScreen); ++i) {
    std::vector<std::string> checks;
    for (const ShownFinding& shown : flaws[i]) checks.push_back(shown.check);
    items += markup(R"(<li>{} <span class="quiet">Seen by {}{}.</span></li>)", link_to(flaws[i][0]), and_list(checks),
                    markup_if("; {}", flaws[i][0].standing));
  }
  if (flaws.size() > kFlawsOnFirstScreen)
    items += markup(R"(<li><a href="#findings">{} more</a></li>)", flaws.size() - kFlawsOnFirstScreen);
  return markup(R"(<div class="card flaws"><h2>{}</h2><ul>{}</ul></div>)", count_of(flaws.size(), "flaw"), items);
}

Markup cards_markup(const Document& document) {
  const RerunAdvice& advice = document.advice;
  Markup cards = markup(
      R"(<div class="summary"><div class="card advice {}"><h2>{}</h2><p class="answer">{}</p><p>{}</p>{}</div>{}</div>)",
      name_of(advice.tone), kRerunQuestion, advice.answer, advice.because,
      markup_if("<h3>Before a rerun</h3>{}", elements_markup({{Element::Kind::Items, advice.first}})),
      figures_markup(document.report));
  if (const Section& spots = document.blind_spots; !spots.title.empty())
    cards += markup(R"(<div class="card blind inconclusive"><h2>{}</h2>{}</div>)", spots.title,
                    elements_markup(spots.elements));
  return cards += first_flaws_markup(document.flaws);
}

Markup verdict_markup(const Document& document, const Markup& cards) {
  return markup(R"(<section id="verdict">
<p><span class="badge {}">{}</span>{}</p>
<h1{}>{}</h1>
{}<div class="details">{}{}</div>
{}</section>
)",
                name_of(document.tone), document.word,
                markup_if(R"( <span class="badge inconclusive">{}</span>)", document.caution),
                document.sentence.size() > kLongHeadline ? markup(R"( class="long")") : Markup{}, document.sentence,
                markup_if(R"(<p class="quiet"><code>{}</code></p>)", document.report.command),
                elements_markup(document.details), elements_markup({document.next_step}), cards);
}

// Each element stands under its label or the name of its kind. A minor line stays with the element before it.
Markup facts_markup(const Elements& elements) {
  std::vector<std::pair<std::string, Elements>> facts;
  for (Element element : elements) {
    using enum Element::Kind;
    if (element.lines.empty()) continue;
    std::string name = std::exchange(element.label, "");
    if (name.empty())
      name = element.kind == Steps    ? "Steps"
             : element.kind == Rows   ? "Rows"
             : element.kind == Output ? "Output"
                                      : "Detail";
    if (facts.empty() || (name != facts.back().first && !(element.kind == Text && element.is_minor)))
      facts.push_back({name, {}});
    facts.back().second.push_back(std::move(element));
  }
  Markup all;
  for (const auto& [name, group] : facts) all += markup("<dt>{}</dt><dd>{}</dd>\n", name, elements_markup(group));
  return all;
}

// A finding's summary without the row counts of its example, for the timeline.
std::string headline_of(const Finding& finding) {
  const std::string summary = finding.summary.substr(0, finding.summary.find(" Also, "));
  const std::size_t colon = has_rows(finding.diff) ? summary.rfind(": ", summary.rfind(" has ")) : std::string::npos;
  return colon == std::string::npos ? summary : summary.substr(0, colon) + " (" + finding.relation + ").";
}

Markup finding_markup(const ShownFinding& shown, bool open, const Markup& also) {
  return markup(R"(<details class="card finding" id="finding-{}" data-headline="{}: {}"{}>
<summary><span class="badge {}">{}</span><h3>{}</h3>{}</summary>
<dl class="facts">{}</dl>{}
</details>
)",
                shown.number, shown.check, headline_of(shown.finding), shown.is_blocking && open ? " open" : "",
                shown.is_blocking ? "fail" : "waived", shown.check, shown.finding.summary,
                markup_if(R"(<span class="standing">{}</span>)", shown.standing), facts_markup(shown.elements),
                markup_if(R"(<p class="quiet also">Other checks saw the same flaw:</p>{})", also));
}

Markup findings_markup(const std::vector<Flaw>& flaws) {
  Markup all;
  std::size_t shown = 0;
  for (std::size_t place = 0; place < flaws.size(); shown += flaws[place++].size()) {
    if (shown >= kPageFindingsShown)
      return all += markup(R"(<p class="quiet">report.json has {}.</p>)", count_of(flaws.size() - place, "more flaw"));
    Markup also;
    for (std::size_t i = 1; i < flaws[place].size(); ++i) also += finding_markup(flaws[place][i], false, {});
    all += finding_markup(flaws[place][0], place < kFlawsOpen, also);
  }
  return all;
}

Markup checks_markup(const std::vector<CheckLine>& checks) {
  Markup rows;
  for (const CheckLine& check : checks) {
    rows += markup(
        R"(<li><span class="badge {0}">{0}</span><b>{1}</b><span class="question">{2}</span><span class="outcome">{3}</span></li>)",
        name_of(check.status), check.id, profile_of_check(check.id).question,
        check.first_finding == 0 ? markup("{}", check.outcome)
                                 : markup(R"(<a href="#finding-{}">{}</a>)", check.first_finding, check.outcome));
  }
  return markup_if(R"(<ul class="card checks">{}</ul>)", rows);
}

Markup baseline_markup(const Document& document) {
  const std::optional<Comparison>& baseline = document.report.baseline;
  if (!baseline) return {};
  const auto count = [&](Standing standing) {
    return std::ranges::count_if(baseline->findings, [&](const ComparedFinding& compared) {
      return compared.standing == standing && !compared.key.empty();
    });
  };
  Markup links;
  std::size_t linked = 0;
  for (const Flaw& flaw : document.flaws) {
    if (linked >= kPageFindingsShown) break;
    linked += flaw.size();
    for (const ShownFinding& shown : flaw)
      links += markup("<dt>{}{}</dt><dd>{}</dd>\n", shown.check, shown.tag(), link_to(shown));
  }
  return markup(
      R"(<p class="lead">Findings, compared with <code>{}</code>: {} new, {} worse, {} known, {} fixed, {} not tried again.</p>{}{})",
      baseline->file, count(Standing::New), count(Standing::Worse), count(Standing::Known), count(Standing::Fixed),
      count(Standing::Untried), markup_if(R"(<dl class="card facts remarks">{}</dl>)", links),
      elements_markup(document.baseline.elements));
}

Markup not_tested_markup(const Document& document) {
  if (!document.not_tested.title.empty()) return elements_markup(document.not_tested.elements);
  return markup("<p>{}</p>", document.report.reason
                                 ? "The run did not get as far as every check."
                                 : "Every check ran all that it planned, and every column was compared.");
}

Markup notes_markup(const Document& document) {
  std::vector<std::string> shapes;
  for (const auto& [shape, count] : document.report.shapes) shapes.push_back(shape + " ×" + with_commas(count));
  return elements_markup(document.notes.elements) +=
         markup_if("<p>Generated batches held: {}.</p>", join(shapes, ", "));
}

}  // namespace

std::string render_html(const Document& document, const std::vector<HtmlSection>& extra,
                        const std::optional<Markup>& cover) {
  const Report& report = document.report;
  std::vector<HtmlSection> sections = extra;
  sections.insert(sections.end(), {{"baseline", "Since the baseline", baseline_markup(document)},
                                   {"timeline", "Timeline", timelines_markup(document)},
                                   {"findings", "Findings", findings_markup(document.flaws)},
                                   {"checks", "Checks", checks_markup(document.checks)},
                                   {"metrics", "Metrics", metrics_markup(report)},
                                   {"not-tested", "Not tested", not_tested_markup(document)},
                                   {"notes", "Notes", notes_markup(document)}});

  Markup menu;
  Markup content = verdict_markup(document, cover ? *cover : cards_markup(document));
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
      menu, content, report.harness_version, report.started, document.coverage);
  return html_page(document.word + ": " + report.name + " · rerunproof", body);
}

}  // namespace rerunproof
