#pragma once

#include "targets/duckdb/session.h"
#include "targets/formats/row_file.h"

namespace rerunproof {

// Reads Parquet files through DuckDB, which is loaded for the first one. Throws Unreadable, as "shown: cause".
class ParquetReader {
 public:
  std::vector<std::string> columns(const std::filesystem::path& file, const std::string& shown);
  void read(const std::filesystem::path& file, const std::string& shown, const RecordVisitor& visit);

 private:
  const std::vector<duckdb::ResultColumn>& describe(const std::filesystem::path& file, const std::string& shown);

  duckdb::Session session_;
  std::map<std::filesystem::path, std::vector<duckdb::ResultColumn>> described_;
};

}  // namespace rerunproof
