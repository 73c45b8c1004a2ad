#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "stores/duckdb/session.h"

namespace rerunproof {

bool is_parquet(std::string_view content);

// A Parquet file's rows as JSON Lines, and the way back: other rows in that spelling become a file with its types.
class ParquetText {
 public:
  // Throws Doubt if the file cannot be read, or its text would be longer than `limit` bytes.
  ParquetText(std::string_view content, std::size_t limit);

  const std::string& text() const { return text_; }

  // The file has the columns that the lines name, or with no line all of this one's. Nothing if a value does not fit.
  std::optional<std::string> file_of(std::string_view lines) const;

 private:
  std::string text_;
  std::vector<duckdb::ResultColumn> columns_;
  std::set<std::string> zoned_;                 // Instants in a unit that DuckDB has only for times without a zone.
  std::map<std::string, std::string> schemas_;  // What Arrow or Spark noted in the footer of these columns' types.
};

}  // namespace rerunproof
