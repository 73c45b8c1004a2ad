#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "scenarios/records/learn/spelling.h"
#include "scenarios/records/learn/table.h"

namespace rerunproof::records {

// The order of a column's values: as times or as numbers if all are such, and otherwise as text.
class Scale {
 public:
  using Place = std::pair<long double, std::string>;

  Scale(const std::vector<Record>& records, std::size_t column);

  const std::optional<TimeSpelling>& time() const { return time_; }
  bool is_numeric() const { return is_numeric_; }

  // Nothing for a NULL, and for a value of another kind.
  std::optional<Place> place_of(const RecordValue& value) const;

 private:
  std::optional<TimeSpelling> time_;
  bool is_numeric_ = false;
};

}  // namespace rerunproof::records
