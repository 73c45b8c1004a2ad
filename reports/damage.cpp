#include "reports/damage.h"

#include <set>

#include "model/text.h"

namespace rerunproof {

bool has_rows(const RowDiff& diff) { return diff.missing > 0 || diff.extra > 0 || diff.changed > 0; }

std::vector<RelationDiff> relations_of(const Finding& finding) {
  std::vector<RelationDiff> relations = finding.others.value_or(std::vector<RelationDiff>());
  if (!finding.relation.empty()) relations.insert(relations.begin(), {finding.relation, finding.cause, finding.diff});
  return relations;
}

std::vector<RelationDiff> shown_diffs(const Finding& finding) {
  std::vector<RelationDiff> shown = relations_of(finding);
  if (finding.relation.empty()) shown.insert(shown.begin(), {"", finding.cause, finding.diff});
  std::erase_if(shown, [](const RelationDiff& each) { return !has_rows(each.diff); });
  return shown;
}

std::string damage_line(const RelationDiff& shown) {
  const RowDiff& diff = shown.diff;
  std::vector<std::string> parts;
  if (diff.missing > 0) parts.push_back(count_of(diff.missing, "missing row"));
  if (diff.extra > 0) {
    parts.push_back(count_of(diff.extra, "extra row") +
                    (diff.doubled > 0 ? " (" + count_of(diff.doubled, "duplicate") + ")" : ""));
  }
  if (diff.changed > 0) {
    parts.push_back(count_of(diff.changed, "changed row") +
                    (diff.changed_columns.empty() ? "" : " (in " + join(diff.changed_columns, ", ") + ")"));
  }
  return (shown.relation.empty() ? "" : shown.relation + ": ") + join(parts, ", ");
}

std::string unshown_line(const Finding& finding) {
  std::set<std::string> names;
  for (const RelationDiff& each : relations_of(finding)) names.insert(each.relation);
  for (const RelationDiff& each : shown_diffs(finding)) names.erase(each.relation);
  names.erase(finding.relation);
  if (names.empty()) return "";
  return "Also wrong in some of these scenarios: " + join({names.begin(), names.end()}, ", ") + ".";
}

}  // namespace rerunproof
