#include "explore/volatiles.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"

namespace rerunproof {

Variation mask_variation(CachedOracle& oracle, const Check& determinism, const std::vector<Violation>& violations) {
  Variation found;
  Volatiles& volatiles = found.volatiles;
  if (violations.empty()) return found;
  for (const Violation& violation : violations) {
    if (violation.columns.empty()) volatiles.names.insert(violation.relation);
    for (const std::string& column : violation.columns) found.columns.insert(violation.relation + "." + column);
  }
  volatiles.names.insert(found.columns.begin(), found.columns.end());
  oracle.mask(volatiles);

  // In a relation that still differs, chance decides even which cells are NULL.
  for (const Violation& left : determinism.judge(*oracle.history_of(oracle.second_clean_run()), oracle).violations) {
    const std::string prefix = left.relation + ".";
    for (const std::string& column : found.columns) {
      const auto is_it = [&](const std::string& name) { return prefix + name == column; };
      if (left.columns.empty() ? column.starts_with(prefix) : std::ranges::any_of(left.columns, is_it))
        volatiles.hidden.insert(column);
    }
  }
  if (!volatiles.hidden.empty()) oracle.mask(volatiles);

  std::vector<std::string> clocks;
  std::vector<std::string> left_out;
  for (const std::string& name : volatiles.names)
    (found.columns.contains(name) && !volatiles.hidden.contains(name) ? clocks : left_out).push_back(name);
  if (!left_out.empty()) found.notes.push_back(fmt::format("Not compared, being volatile: {}.", join(left_out, ", ")));
  if (!clocks.empty())
    found.notes.push_back(fmt::format("Compared only as NULL or not, being volatile: {}.", join(clocks, ", ")));
  return found;
}

}  // namespace rerunproof
