#pragma once

#include <cstddef>
#include <vector>

#include "scenarios/check.h"

// Completeness for a pipeline that names no `records.table`, or may rightly leave other rows than another run of it.
namespace rerunproof::records {

struct LostKeys {
  std::size_t count = 0;
  Violation violation;  // The caller adds the rule, step and summary.
};

// For each relation, the keys that have a row at the end of `reference`, a clean run, and none in `actual`. Only keys
// with a single record count, and only relations that keep their keys from batch to batch, as no staging table does.
std::vector<LostKeys> lost_keys(const History& reference, const StatePtr& actual, const Oracle& oracle);

}  // namespace rerunproof::records
