#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "stores/iceberg/locator.h"
#include "stores/iceberg/metadata.h"

namespace rerunproof::iceberg {

// As a manifest has it: null, a boolean or a whole number, a float, or text or bytes.
using PartitionValue = std::variant<std::monostate, std::int64_t, double, std::string>;

// A file of rows, or of deletions.
struct ContentFile {
  enum class Content { Data, PositionDeletes, EqualityDeletes };

  Content content = Content::Data;
  std::string uri;
  std::int64_t sequence_number = 0;
  std::string partition;  // Equal for files with the same spec and values. Empty if the spec has no partitions.
  std::map<int, PartitionValue> identity_values;  // By the id of the column that has this value in each row.
  std::vector<int> equality_ids;
};

// The files of the table's current snapshot. Throws Unreadable, and Doubt for a kind of file that cannot be read.
std::vector<ContentFile> live_files(const Metadata& metadata, const Snapshot& snapshot, const Locator& locator);

}  // namespace rerunproof::iceberg
