#include "reports/render/annotations.h"

#include <fmt/core.h>

#include "model/text.h"
#include "reports/advice/blind_spots.h"
#include "reports/advice/next_step.h"
#include "reports/damage.h"
#include "reports/names.h"
#include "reports/safe_text.h"
#include "reports/wording.h"

namespace rerunproof {
namespace {

constexpr std::size_t kMostOfALevel = 10;  // GitHub drops any more from one step, and does not say so.
constexpr std::size_t kAnnotationTextLength = 600;

struct Annotation {
  std::string title;
  std::vector<std::string> lines;
};

std::string annotation_text(std::string_view text) {
  return replace_all(without_log_commands(printable(text, kAnnotationTextLength)), "%", "%25");
}

std::string commands(std::string_view level, std::vector<Annotation> annotations) {
  if (annotations.size() > kMostOfALevel) {
    const std::size_t more = annotations.size() - (kMostOfALevel - 1);
    annotations.resize(kMostOfALevel);
    annotations.back() = {"more", {with_commas(more) + " more are in the report."}};
  }
  std::string text;
  for (const Annotation& annotation : annotations) {
    std::vector<std::string> lines;
    for (const std::string& line : annotation.lines) {
      if (!line.empty()) lines.push_back(annotation_text(line));
    }
    const std::string title =
        replace_all(replace_all(annotation_text("rerunproof " + annotation.title), ":", "%3A"), ",", "%2C");
    text += fmt::format("::{} title={}::{}\n", level, title, join(lines, "%0A"));
  }
  return text;
}

Annotation annotation_of(const Report& report, const CheckResult& check, const Finding& finding) {
  const std::string standing = standing_label(report, check, finding);
  const auto labelled = [](const std::string& label, const std::string& text) {
    return text.empty() ? "" : label + text;
  };
  std::vector<std::string> lines = {finding.summary};
  for (const RelationDiff& shown : shown_diffs(finding, 0)) lines.push_back(damage_line(shown));
  lines.insert(lines.end(),
               {unshown_line(finding), labelled("Fix: ", finding.fix), labelled("Replay: ", finding.replay)});
  return {check.id + (standing.empty() ? "" : " (" + standing + ")"), lines};
}

// A pass that is narrower than it sounds.
Annotation partial_results(const Report& report) {
  Annotation annotation{"not judged, or compared in part"};
  for (const CheckResult& check : report.checks) {
    if (check.not_judged > 0) annotation.lines.push_back(check.id + ": " + check_outcome(report, check));
  }
  std::vector<std::string> columns;
  for (const Mask& mask : report.masks) {
    if (mask.compared_as) columns.push_back(mask.name + " as a " + name_of(*mask.compared_as));
  }
  if (!columns.empty()) annotation.lines.push_back("Compared in part: " + join(columns, ", "));
  return annotation;
}

}  // namespace

std::string render_annotations(const Report& report) {
  std::vector<Annotation> errors;
  std::vector<Annotation> warnings;
  std::vector<Annotation> notices;
  const std::vector<ListedFinding> findings = listed_findings(report);
  for (const Flaw& flaw : flaws_among(report, findings)) {
    const auto& [check, finding] = findings[flaw.front()];
    Annotation annotation = annotation_of(report, check, finding);
    for (std::size_t i = 1; i < flaw.size(); ++i)
      annotation.lines.push_back("Also seen by " + findings[flaw[i]].check.id + ": " +
                                 findings[flaw[i]].finding.summary);
    (is_blocking(report, check, finding) ? errors : warnings).push_back(std::move(annotation));
  }
  const bool tests_less =
      report.baseline && !(report.baseline->lost_checks.empty() && report.baseline->loosened.empty());
  if (report.verdict != Verdict::Pass && (errors.empty() || tests_less)) {
    errors.insert(errors.begin(),
                  {lower_case(verdict_word(report.verdict)), {verdict_sentence(report), next_step(report)}});
  }
  if (const std::optional<BlindSpotNotice> notice = blind_spot_notice(report)) {
    std::vector<Annotation>& level = report.strict ? errors : warnings;
    level.insert(level.begin(), {notice->title, notice_lines(*notice)});
  }
  if (Annotation partial = partial_results(report); !partial.lines.empty()) notices.push_back(std::move(partial));
  for (const Remark& change : baseline_changes(report)) notices.push_back({"baseline", {one_line(change)}});
  return commands("error", errors) + commands("warning", warnings) + commands("notice", notices);
}

}  // namespace rerunproof
