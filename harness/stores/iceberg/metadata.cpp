#include "stores/iceberg/metadata.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <istream>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>

#include "stores/formats/text_input.h"
#include "stores/store.h"

namespace rerunproof::iceberg {
namespace fs = std::filesystem;
namespace {

using MetadataJson = nlohmann::json;

constexpr int kNewestFormatVersion = 2;
constexpr std::size_t kDeepestField = 200;

bool is_set(const MetadataJson& object, const char* name) {
  return object.contains(name) && !object.at(name).is_null();
}

Field typed_field(int id, std::string name, const MetadataJson& type, std::size_t depth);

std::vector<Field> struct_fields(const MetadataJson& type, std::size_t depth = 0) {
  std::vector<Field> fields;
  for (const MetadataJson& given : type.at("fields")) {
    Field& field = fields.emplace_back(typed_field(given.at("id"), given.at("name"), given.at("type"), depth));
    field.is_required = given.value("required", false);
    field.has_default = is_set(given, "initial-default");
  }
  return fields;
}

Field typed_field(int id, std::string name, const MetadataJson& type, std::size_t depth) {
  if (depth == kDeepestField) refuse("a type that is nested more than 200 deep");
  Field field{id, std::move(name), type.is_string() ? type : type.at("type")};
  if (field.type == "struct") field.inner = struct_fields(type, depth + 1);
  if (field.type == "list") field.inner = {typed_field(type.at("element-id"), "", type.at("element"), depth + 1)};
  if (field.type == "map") field.inner = {typed_field(type.at("value-id"), "", type.at("value"), depth + 1)};
  return field;
}

void read_schemas(const MetadataJson& json, Metadata& metadata) {
  const bool has_many = is_set(json, "schemas") && is_set(json, "current-schema-id");
  bool is_found = false;
  for (const MetadataJson& schema : has_many ? json.at("schemas") : MetadataJson::array({json.at("schema")})) {
    const std::vector<Field> fields = struct_fields(schema);
    for (const Field& field : fields) metadata.all_columns[field.id] = field;
    if (has_many && schema.at("schema-id") != json.at("current-schema-id")) continue;
    is_found = true;
    metadata.fields = fields;
    if (is_set(schema, "identifier-field-ids")) schema.at("identifier-field-ids").get_to(metadata.identifier_ids);
  }
  if (!is_found) throw Unreadable("the current schema is not among the table's schemas");
  for (const Field& field : metadata.fields) metadata.all_columns[field.id] = field;
}

void read_specs(const MetadataJson& json, Metadata& metadata) {
  const auto add = [&](int id, const MetadataJson& fields) {
    std::vector<PartitionField>& spec = metadata.specs[id];
    for (const MetadataJson& field : fields) spec.push_back({field.at("source-id"), field.at("transform")});
  };
  if (!is_set(json, "partition-specs")) return add(0, json.at("partition-spec"));
  for (const MetadataJson& spec : json.at("partition-specs")) add(spec.at("spec-id"), spec.at("fields"));
  metadata.spec_id = json.value("default-spec-id", 0);
}

void read_name_mapping(const MetadataJson& mapping, Metadata& metadata, std::size_t depth = 0) {
  for (const MetadataJson& field : mapping) {
    if (is_set(field, "field-id")) field.at("names").get_to(metadata.mapped_names[field.at("field-id")]);
    if (is_set(field, "fields") && depth < kDeepestField) read_name_mapping(field.at("fields"), metadata, depth + 1);
  }
}

void read_snapshots(const MetadataJson& json, Metadata& metadata) {
  std::map<std::int64_t, const MetadataJson*> by_id;
  if (is_set(json, "snapshots")) {
    for (const MetadataJson& snapshot : json.at("snapshots")) by_id[snapshot.at("snapshot-id")] = &snapshot;
  }
  const auto snapshot_of = [&](std::int64_t id, const std::string& what) -> Snapshot {
    if (!by_id.contains(id)) throw Unreadable(what + " is not among the table's snapshots");
    const MetadataJson& given = *by_id.at(id);
    if (is_set(given, "manifest-list")) return {.manifest_list = given.at("manifest-list")};
    return {.manifests = given.at("manifests").get<std::vector<std::string>>()};
  };
  const auto id_in = [](const MetadataJson& object, const char* name) {
    return is_set(object, name) ? object.at(name).get<std::int64_t>() : -1;
  };
  std::int64_t id = id_in(json, "current-snapshot-id");
  if (id != -1) metadata.current = snapshot_of(id, "the current snapshot");
  std::set<std::int64_t> published;
  while (by_id.contains(id) && published.insert(id).second) id = id_in(*by_id.at(id), "parent-snapshot-id");
  if (!is_set(json, "refs")) return;
  for (const auto& [name, reference] : json.at("refs").items()) {
    const std::int64_t head = reference.at("snapshot-id");
    if (name != "main" && reference.at("type") == "branch" && !published.contains(head))
      metadata.branches[name] = snapshot_of(head, "the snapshot of the branch " + name);
  }
}

MetadataJson parsed_file(const fs::path& file, const std::string& shown) {
  TextInput input(file, shown);
  std::string text;
  for (int byte = 0; (byte = input.sbumpc()) != EOF; input.end_record()) text += static_cast<char>(byte);
  return MetadataJson::parse(text);
}

// v12.metadata.json is committed by being renamed into place. 00012-UUID.metadata.json is committed in a catalog.
struct VersionedFile {
  std::uint64_t version = 0;
  std::string name;

  bool is_renamed_into_place() const { return name.starts_with('v'); }
};

// The newest first.
std::vector<VersionedFile> versioned_files(const fs::path& folder) {
  std::vector<VersionedFile> files;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
    VersionedFile file{.name = entry.path().filename()};
    const char* digits = file.name.c_str() + (file.is_renamed_into_place() ? 1 : 0);
    const auto [end, error] = std::from_chars(digits, file.name.c_str() + file.name.size(), file.version);
    // A file that is yet to be renamed is named by a UUID alone, which may start with digits.
    const bool is_versioned =
        file.is_renamed_into_place() ? *end == '.' : *end == '-' && std::ranges::count(file.name, '-') != 4;
    if (error == std::errc() && is_versioned && is_metadata_name(file.name)) files.push_back(std::move(file));
  }
  std::ranges::sort(files, std::greater(), [](const VersionedFile& file) { return std::tie(file.version, file.name); });
  return files;
}

}  // namespace

void refuse(const std::string& what) {
  throw Doubt(fmt::format("the Iceberg table uses {}, which rerunproof cannot read", what));
}

bool is_metadata_name(const std::string& name) {
  return name.ends_with(".metadata.json") || name.ends_with(".metadata.json.gz");
}

Metadata read_metadata(const fs::path& file, const std::string& shown) {
  try {
    const MetadataJson json = parsed_file(file, shown);
    if (const int version = json.at("format-version"); version > kNewestFormatVersion)
      refuse(fmt::format("version {} of the format", version));
    Metadata metadata{.location = json.at("location"),
                      .updated_at = json.at("last-updated-ms"),
                      .sequence_number = json.value("last-sequence-number", std::int64_t{0})};
    if (is_set(json, "properties")) json.at("properties").get_to(metadata.properties);
    if (metadata.properties.contains("encryption.key-id")) refuse("encryption");
    read_schemas(json, metadata);
    read_specs(json, metadata);
    read_snapshots(json, metadata);
    if (const auto mapping = metadata.properties.find("schema.name-mapping.default");
        mapping != metadata.properties.end())
      read_name_mapping(MetadataJson::parse(mapping->second), metadata);
    return metadata;
  } catch (const MetadataJson::exception&) {
    throw Unreadable(shown + ": it is cut short, lacks a field, or has one of the wrong type");
  }
}

std::optional<NewestMetadata> read_newest_metadata(const fs::path& table) {
  const std::vector<VersionedFile> files = versioned_files(table / "metadata");
  const auto read = [&](const VersionedFile& file) {
    return read_metadata(table / "metadata" / file.name, "metadata/" + file.name);
  };
  if (files.empty()) return std::nullopt;
  if (files.front().is_renamed_into_place()) return NewestMetadata{read(files.front()), true};

  // A table that was dropped and made again counts from zero, among the old one's files.
  const bool was_made_again = std::ranges::count(files, 0U, &VersionedFile::version) > 1;
  std::optional<NewestMetadata> newest;
  std::uint64_t version = 0;
  for (const VersionedFile& file : files) {
    if (newest && file.version < version && !was_made_again) break;
    try {
      Metadata metadata = read(file);
      version = file.version;
      if (!newest || metadata.updated_at > newest->metadata.updated_at) newest = {std::move(metadata)};
    } catch (const Unreadable&) {
      // A writer that died over a file did not commit it. But one that wrote a later version had a whole one to read.
      if (!newest && &file == &files.back() && files.front().version > 0) throw;
    }
  }
  return newest;
}

}  // namespace rerunproof::iceberg
