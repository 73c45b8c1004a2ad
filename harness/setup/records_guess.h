#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/oracle.h"

namespace rerunproof {

// A key that a target or dbt declares.
struct KnownKey {
  std::vector<std::string> columns;
  std::string source;  // "the table orders"
};

struct RecordsGuess {
  RecordsSpec spec;
  std::string basis;  // Where the key came from.
  // For `deleted`, where a column looks like a change feed's, and yet no sample is a delete.
  std::map<std::string, std::string> unseen_marker;
};

// What the config's samples say of their records. The key is the first of `keys` that the samples have the columns
// for, or else a column that is named like an id and is unique. Nothing if there is neither.
// Throws UsageError for a sample that is malformed or too large.
std::optional<RecordsGuess> guess_records(const Oracle& oracle, const std::vector<KnownKey>& keys);

}  // namespace rerunproof
