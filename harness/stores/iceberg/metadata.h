#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace rerunproof::iceberg {

struct Field {
  int id = 0;
  std::string name;
  std::string type;  // struct, list, map, or a primitive type as the format spells it.
  bool is_required = false;
  bool has_default = false;
  std::vector<Field> inner;  // A struct's fields, or the one type of a list's or a map's values.
};

struct PartitionField {
  int source_id = 0;
  std::string transform;
};

// An early writer of version 1 names the manifests themselves, and no list.
struct Snapshot {
  std::string manifest_list;
  std::vector<std::string> manifests;
};

// One metadata file: a table at one of its versions.
struct Metadata {
  std::string location;
  std::int64_t updated_at = 0;
  std::int64_t sequence_number = 0;
  std::map<std::string, std::string> properties;

  std::vector<Field> fields;
  std::map<int, Field> all_columns;  // Of any schema that it has had, as they last were.
  std::vector<int> identifier_ids;
  std::map<int, std::vector<std::string>> mapped_names;  // What a field is called in files that have no ids.
  std::map<int, std::vector<PartitionField>> specs;
  int spec_id = 0;

  Snapshot current;
  std::map<std::string, Snapshot> branches;  // Those with a snapshot that `main` has not passed through.
};

// Throws Doubt, saying that the table uses this.
[[noreturn]] void refuse(const std::string& what);

bool is_metadata_name(const std::string& name);

// Throws Unreadable for a damaged file, and Doubt for a version of the format that is not implemented here.
Metadata read_metadata(const std::filesystem::path& file, const std::string& shown);

struct NewestMetadata {
  Metadata metadata;
  bool is_surely_committed = false;  // If not, only the table's catalog can tell.
};

// Of the files in a table's `metadata` folder. Nothing if the table has not been made yet.
std::optional<NewestMetadata> read_newest_metadata(const std::filesystem::path& table);

}  // namespace rerunproof::iceberg
