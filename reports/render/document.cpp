#include "reports/render/document.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"
#include "reports/advice/blind_spots.h"
#include "reports/advice/next_step.h"
#include "reports/damage.h"
#include "reports/names.h"

namespace rerunproof {
namespace {

using Kind = Element::Kind;

constexpr std::size_t kRangesNamed = 4;
constexpr std::size_t kDetailLines = 12;

std::vector<std::string> detail_lines(const Finding& finding) {
  std::vector<std::string> lines = split(finding.detail, '\n');
  std::erase(lines, "");
  if (lines.size() > kDetailLines) {
    lines[kDetailLines] = "report.json has " + count_of(lines.size() - kDetailLines, "more line") + ".";
    lines.resize(kDetailLines + 1);
  }
  return lines;
}

// "34 scenarios end this way. Points: first batch at 12-45." Empty if there is nothing to add to the steps.
std::string extent_line(const Finding& finding) {
  std::string points;
  for (std::size_t i = 0; i < std::min(finding.ranges.size(), kRangesNamed); ++i) {
    const PointRange& range = finding.ranges[i];
    const bool same_run = i > 0 && finding.ranges[i - 1].run == range.run;
    points += same_run ? ", " : fmt::format("{}{} at ", i > 0 ? "; " : "", range.run);
    points += range.first == range.last ? std::to_string(range.first) : fmt::format("{}-{}", range.first, range.last);
  }
  if (finding.ranges.size() > kRangesNamed) {
    points += "; and " + count_of(finding.ranges.size() - kRangesNamed, "more range");
  }
  if (finding.scenarios <= 1) return points.empty() ? "" : "Points: " + points + ".";
  const std::string count = count_of(finding.scenarios, "scenario") + " end this way.";
  return points.empty() ? count : count + " Points: " + points + ".";
}

std::string origin_line(const Finding& finding) {
  const std::string place = finding.line == 0 ? finding.file : fmt::format("{}:{}", finding.file, finding.line);
  return place + (place.empty() || finding.statement.empty() ? "" : ": ") + finding.statement;
}

Elements elements_of(const Report& report, const Finding& finding) {
  Elements elements = {{.lines = detail_lines(finding)},
                       {.kind = Kind::Steps, .lines = finding.steps, .number = finding.failing_step},
                       element_of(Kind::Text, extent_line(finding), {}, true)};
  std::size_t relations = 0;
  for (const RelationDiff& shown : shown_diffs(finding))
    elements.push_back({.kind = Kind::Rows, .lines = {damage_line(shown)}, .number = relations++, .diff = shown.diff});
  const bool has_folder = !finding.replay.empty() && !report.working_folder.empty();
  elements.insert(
      elements.end(),
      {element_of(Kind::Rows, unshown_line(finding)),
       element_of(Kind::Output, finding.output, {}, !finding.step_failed),
       element_of(Kind::Text, origin_line(finding), "Where"), element_of(Kind::Text, clean_up_line(finding), "Remove"),
       element_of(Kind::Advice, finding.fix, "Fix"), element_of(Kind::Command, finding.replay, "Replay"),
       element_of(Kind::Text, has_folder ? "Run it from " + report.working_folder : "", {}, true)});
  return elements;
}

ShownFinding shown_finding(const Report& report, const CheckResult& check, const Finding& finding) {
  ShownFinding shown{.check = check.id, .finding = finding, .elements = elements_of(report, finding)};
  const ComparedFinding* compared = find_compared(report, check, finding);
  shown.is_blocking = check.status == Status::Fail && (compared == nullptr || compared->standing != Standing::Known);
  if (check.status == Status::Waived) {
    shown.standing = "waived";
  } else if (compared != nullptr) {
    shown.standing = name_of(compared->standing) + (compared->note.empty() ? "" : ": " + compared->note);
  }
  return shown;
}

bool are_one_flaw(const ShownFinding& one, const ShownFinding& other) {
  const auto share = [&](const std::string Finding::*name) {
    return !(one.finding.*name).empty() && one.finding.*name == other.finding.*name;
  };
  return one.is_blocking == other.is_blocking &&
         (share(&Finding::flaw) || (share(&Finding::key) && one.check != other.check));
}

std::string also_line(const Flaw& flaw) {
  std::vector<std::string> others;
  std::size_t more = 0;
  for (std::size_t i = 1; i < flaw.size(); ++i) {
    const std::string name = flaw[i].check + flaw[i].tag();
    if (flaw[i].check == flaw[0].check) {
      ++more;
    } else if (std::ranges::count(others, name) == 0) {
      others.push_back(name);
    }
  }
  if (more > 0) others.push_back(fmt::format("{} in {}", flaw[0].check, count_of(more, "more way")));
  return others.empty() ? "" : "Also seen by " + and_list(others) + ".";
}

std::vector<Flaw> flaws_in(const Report& report) {
  std::vector<ShownFinding> findings;
  for (const CheckResult& check : report.checks) {
    for (const Finding& finding : check.findings) findings.push_back(shown_finding(report, check, finding));
  }
  std::stable_partition(findings.begin(), findings.end(), [](const ShownFinding& each) { return each.is_blocking; });
  std::vector<Flaw> flaws;
  for (std::size_t i = 0; i < findings.size(); ++i) {
    ShownFinding& shown = findings[i];
    shown.number = i + 1;
    const auto holds_it = [&](const Flaw& flaw) {
      return std::ranges::any_of(flaw, [&](const ShownFinding& each) { return are_one_flaw(each, shown); });
    };
    const auto known = std::ranges::find_if(flaws, holds_it);
    (known == flaws.end() ? flaws.emplace_back() : *known).push_back(std::move(shown));
  }
  for (Flaw& flaw : flaws) {
    // Harm that lasts says more than the half-finished state that it starts from, whose advice includes a waiver.
    std::stable_partition(flaw.begin(), flaw.end(),
                          [](const ShownFinding& each) { return each.finding.cause != "partial-state"; });
    flaw[0].also = element_of(Kind::Advice, also_line(flaw));
  }
  return flaws;
}

std::vector<CheckLine> check_lines(const Report& report, const std::vector<Flaw>& flaws) {
  std::map<std::string, std::size_t> first_findings;
  for (const Flaw& flaw : flaws) {
    for (const ShownFinding& shown : flaw) first_findings.try_emplace(shown.check, shown.number);
  }
  std::vector<CheckLine> lines;
  for (const CheckResult& check : report.checks) {
    if (check.status == Status::Skipped) continue;
    const bool is_plain = check.status == Status::Pass && check.not_judged == 0 && cases_not_run(check) == 0;
    lines.push_back({check.id, check.status, fails_the_run(report, check), check_outcome(report, check), is_plain,
                     first_findings[check.id]});
  }
  return lines;
}

Section remarks_section(const std::string& title, const std::vector<Remark>& remarks) {
  if (remarks.empty()) return {};
  Element list{.kind = Kind::Items, .remarks = remarks};
  for (const Remark& remark : remarks) {
    list.lines.push_back(remark.subject + " " + remark.text +
                         (remark.enable.empty() ? "" : " (to enable: " + remark.enable + ")"));
  }
  return {title, {list}};
}

}  // namespace

Element element_of(Element::Kind kind, const std::string& text, const std::string& label, bool is_minor) {
  return {kind, trim(text).empty() ? std::vector<std::string>() : std::vector{text}, label, is_minor};
}

Document::Document(Report from)
    : report(std::move(from)),
      word(verdict_word(report.verdict)),
      tone(report.verdict),
      sentence(verdict_sentence(report)),
      caution(report.shard.count > 1  ? "one shard only"
              : report.coverage.quick ? "only a sample"
                                      : ""),
      next_step(element_of(Kind::Advice, rerunproof::next_step(report), "Next")),
      blind_spots(blind_spot_section(report)),
      advice(rerun_advice(report)),
      rerun{kRerunQuestion, {{.lines = {advice.answer + " " + advice.because}}, {Kind::Items, advice.first}}},
      flaws(flaws_in(report)),
      baseline(remarks_section("Since the baseline", baseline_changes(report))),
      not_tested(remarks_section("Not tested", untested_remarks(report))),
      coverage(coverage_line(report)) {
  if (report.reason && tone == Verdict::Fail)
    details.push_back(element_of(Kind::Text, *report.reason, "Also in doubt"));
  details.push_back(element_of(Kind::Output, report.output));
  if (!stopped_before_checks(report)) checks = check_lines(report, flaws);
  if (const std::vector<std::string> all = all_notes(report); !all.empty()) notes = {"Notes", {{Kind::Items, all}}};
}

}  // namespace rerunproof
