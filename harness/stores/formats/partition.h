#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "stores/formats/row_file.h"

namespace rerunproof {

// Columns that have one value for a whole file, and are kept outside it.
struct Partition {
  explicit Partition(std::vector<std::string> columns) : names(std::move(columns)), values(names.size()) {}

  // Adds them to each record, in place of any that it has under these names.
  RecordVisitor added_to(const RecordVisitor& visit) const;

  std::vector<std::string> names;
  RowBuffer values;
};

// From the column=value folders of a relative path.
Partition hive_partition(const std::string& path);

}  // namespace rerunproof
