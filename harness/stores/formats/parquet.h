#pragma once

#include <optional>

#include "stores/duckdb/session.h"
#include "stores/formats/row_file.h"

namespace rerunproof {

// A column, or a group of them, as a file's footer declares it.
struct ParquetField {
  std::string name;
  std::optional<int> id;
  std::string physical_type;   // Such as INT64. Empty for a group.
  std::string converted_type;  // Such as UTF8, if any.
  std::string logical_type;    // As DuckDB prints it, if any.
  std::vector<ParquetField> inner;
};

// Reads Parquet files through DuckDB, which is loaded for the first one. Throws Unreadable, as "shown: cause".
class ParquetReader {
 public:
  std::vector<std::string> columns(const std::filesystem::path& file, const std::string& shown);
  void read(const std::filesystem::path& file, const std::string& shown, const RecordVisitor& visit);

  // Both are in the order of the cells that read() gives.
  std::vector<ParquetField> schema(const std::filesystem::path& file, const std::string& shown);
  const std::vector<duckdb::ResultColumn>& describe(const std::filesystem::path& file, const std::string& shown);

 private:
  duckdb::Session session_;
  std::map<std::filesystem::path, std::vector<duckdb::ResultColumn>> described_;
};

}  // namespace rerunproof
