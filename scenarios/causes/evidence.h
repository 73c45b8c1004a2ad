#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scenarios/causes/statements.h"
#include "scenarios/check.h"

namespace rerunproof {

struct Evidence {
  const Violation& violation;
  const History& history;
  const RowDiff& diff;
  std::vector<std::string> key;  // The primary or unique key of the violation's relation, if it has one.
  const PipelineCode& project;
};

// For a cause that says only how the rows differ or that a run failed: what the history shows to be the fix, or an
// empty text if it shows none. Unset for any other cause, which is known by the scenario that it takes.
std::optional<std::string> fix_from(const Evidence& evidence);

}  // namespace rerunproof
