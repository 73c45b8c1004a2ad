#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "stores/delta/deletion_vector.h"
#include "stores/formats/parquet.h"

namespace rerunproof::delta {

struct Field {
  std::string name;
  std::string stored_name;  // In data files and partition values. It differs under column mapping.
  std::string type;         // Empty for a struct, an array or a map.
  bool is_partition = false;
  bool is_nullable = true;
  Nesting nesting;  // With stored names.
};

struct DataFile {
  std::map<std::string, std::string> partition_values;  // An empty or missing one is NULL.
  std::optional<DeletionVector> deletion_vector;
};

// A table at its latest committed version.
struct Snapshot {
  std::uint64_t version = 0;
  std::vector<Field> fields;
  std::map<std::string, DataFile> files;             // By path from the table's folder.
  std::map<std::string, std::int64_t> transactions;  // The version that each application has recorded.
  std::vector<std::string> checks;                   // The condition of each check constraint.
};

// Whether a name in _delta_log is that of a commit or a checkpoint.
bool is_log_entry(const std::string& name);

// Replays the log from its newest complete checkpoint. Nothing if there is no commit yet. Throws Unreadable for a
// damaged log, and Doubt for a table that needs a feature which is not implemented here.
std::optional<Snapshot> read_log(const std::filesystem::path& table, ParquetReader& parquet);

}  // namespace rerunproof::delta
