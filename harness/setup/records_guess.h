#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/oracle.h"

// These read the samples as the generator does, which goes by `records`. So they change that in `config`, which is the
// oracle's own.
namespace rerunproof {

// A key that a target or dbt declares.
struct KnownKey {
  std::vector<std::string> columns;
  std::string source;  // "the table orders"
};

struct RecordsGuess {
  RecordsSpec spec;
  std::vector<std::string> notes;  // The first says where the key came from.
  // For `deleted`, where a column looks like a change feed's, and yet no sample is a delete.
  std::map<std::string, std::string> unseen_marker;
};

// A `records.of` for each cut table, or each kind of file in a batch's folder, the largest first. Where a batch is one
// file, that is the empty one. At a fixed path, only the pipeline's `inputs` count.
std::vector<std::string> kinds_of_records(const Oracle& oracle, const std::vector<std::string>& inputs);

// What the samples say of one of those. The key is one of `keys`, or else a unique column that is named like an id or
// comes first. Throws CannotGenerate if there is none, and UsageError for a sample that is malformed or too large.
RecordsGuess guess_records(Config& config, const Oracle& oracle, const std::string& of,
                           const std::vector<KnownKey>& keys);

// How to cut the one file of the config's only batch: by the version of its records, by a time, or by its key.
std::optional<CutSpec> cut_of_sample(Config& config, const Oracle& oracle);

}  // namespace rerunproof
