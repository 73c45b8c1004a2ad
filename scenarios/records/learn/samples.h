#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "scenarios/oracle.h"
#include "scenarios/records/learn/table.h"

namespace rerunproof::records {

inline constexpr std::uint64_t max_sample_bytes = 64 << 20;  // All samples together.

// The samples are sound, but nothing can be generated from them: a check is skipped, for this reason.
struct CannotGenerate : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct SampleRecord {
  std::vector<RecordValue> values;  // By Samples::columns.
  std::size_t batch = 0;            // In Config::batches.
  std::size_t file = 0;             // In Samples::file_names.
  std::size_t line = 0;
};

// The records that `records` describes, from all of the config's batches.
struct Samples {
  std::vector<std::string> columns;
  std::vector<SampleRecord> records;  // In order of arrival.
  std::vector<std::string> file_names;

  // The last input that has any such record is the pattern for generated ones.
  BatchSpec pattern;
  Files pattern_files;
  std::map<std::string, Table> parts;  // Its files of these records, without them.
  // Its other files as a generated batch has them: another dataset's feed is emptied, and the rest is unchanged.
  Files companions;
  std::map<std::string, std::size_t> pattern_rows;  // How many records each of its tables holds.

  std::string place_of(const SampleRecord& record) const;  // file:line
};

std::size_t count_distinct(std::vector<Digest> digests);

// In a folder, files whose names differ only in digits are parts of one dataset. Of the datasets with all the columns
// that `records` names, the one whose key fits best is taken.
// Throws UsageError for a sample that is malformed, too large, or without such a column; and CannotGenerate.
Samples read_samples(const Oracle& oracle);

// The records of that dataset in any batch, by Samples::columns.
std::vector<std::vector<RecordValue>> records_in(const Batch& batch, const Samples& samples, const Oracle& oracle);

}  // namespace rerunproof::records
