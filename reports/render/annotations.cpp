#include <fmt/core.h>

#include "model/text.h"
#include "reports/names.h"
#include "reports/render/formats.h"
#include "reports/safe_text.h"

namespace rerunproof {
namespace {

constexpr std::size_t kMostOfALevel = 10;  // GitHub drops any more from one step, and does not say so.
constexpr std::size_t kAnnotationTextLength = 600;

struct Annotation {
  std::string title;
  std::vector<std::string> lines;
  std::string place;  // Its properties `file` and `line`, each with a comma.
};

std::string annotation_text(std::string_view text) {
  return replace_all(without_log_commands(printable(text, kAnnotationTextLength)), "%", "%25");
}

std::string property_text(std::string_view text) {
  return replace_all(replace_all(annotation_text(text), ":", "%3A"), ",", "%2C");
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
    for (const std::string& line : annotation.lines) lines.push_back(annotation_text(line));
    text += fmt::format("::{} {}title={}::{}\n", level, annotation.place,
                        property_text("rerunproof " + annotation.title), join(lines, "%0A"));
  }
  return text;
}

// An annotation has no room for a finding's detail, steps, sample rows or output.
Annotation annotation_of(Annotation annotation, const Elements& elements) {
  using enum Element::Kind;
  for (const Element& element : elements) {
    if (element.kind == Steps || element.kind == Output || (element.kind == Text && element.label.empty())) continue;
    for (const std::string& line : element.lines)
      annotation.lines.push_back(element.label.empty() ? line : element.label + ": " + line);
  }
  return annotation;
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

std::string render_annotations(const Document& document) {
  const Report& report = document.report;
  std::vector<Annotation> errors;
  std::vector<Annotation> warnings;
  std::vector<Annotation> notices;
  for (const Flaw& flaw : document.flaws) {
    const ShownFinding& lead = flaw.front();
    const std::string title = lead.check + (lead.standing.empty() ? "" : " (" + lead.standing + ")");
    Annotation annotation = annotation_of(annotation_of({title, {lead.finding.summary}}, lead.elements), {lead.also});
    if (!lead.finding.file.empty())
      annotation.place = fmt::format("file={},line={},", property_text(lead.finding.file), lead.finding.line);
    (lead.is_blocking ? errors : warnings).push_back(std::move(annotation));
  }
  const bool tests_less =
      report.baseline && !(report.baseline->lost_checks.empty() && report.baseline->loosened.empty());
  if (report.verdict != Verdict::Pass && (errors.empty() || tests_less))
    errors.insert(errors.begin(),
                  annotation_of({lower_case(document.word), {document.sentence}}, {document.next_step}));
  if (const Section& spots = document.blind_spots; !spots.title.empty()) {
    std::vector<Annotation>& level = report.strict ? errors : warnings;
    level.insert(level.begin(), annotation_of({spots.title}, spots.elements));
  }
  if (Annotation partial = partial_results(report); !partial.lines.empty()) notices.push_back(std::move(partial));
  for (const std::string& change : annotation_of({}, document.baseline.elements).lines)
    notices.push_back({"baseline", {change}});
  return commands("error", errors) + commands("warning", warnings) + commands("notice", notices);
}

}  // namespace rerunproof
