#include "stores/iceberg/manifests.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "model/text.h"
#include "stores/iceberg/avro.h"
#include "stores/store.h"

namespace rerunproof::iceberg {
namespace {

using ManifestJson = nlohmann::ordered_json;

constexpr int kStatusDeleted = 2;

struct Manifest {
  std::string uri;
  int spec_id = 0;
  std::int64_t sequence_number = 0;  // Of each file that it adds without giving it one.
};

// Version 1 lacks fields that version 2 may leave null.
std::int64_t number_or(const ManifestJson& record, const char* name, std::int64_t otherwise) {
  return record.contains(name) && !record.at(name).is_null() ? record.at(name).get<std::int64_t>() : otherwise;
}

void refuse_encrypted(const ManifestJson& record) {
  if (record.contains("key_metadata") && !record.at("key_metadata").is_null()) refuse("encryption");
}

PartitionValue partition_value_of(const ManifestJson& value) {
  if (value.is_boolean()) return std::int64_t{value.get<bool>() ? 1 : 0};
  if (value.is_number_integer()) return value.get<std::int64_t>();
  if (value.is_number()) return value.get<double>();
  if (value.is_binary()) return std::string(value.get_binary().begin(), value.get_binary().end());
  return value.is_null() ? PartitionValue() : value.get<std::string>();
}

void read_partition(const ManifestJson& values, const Manifest& manifest, const Metadata& metadata, ContentFile& file) {
  const auto spec = metadata.specs.find(manifest.spec_id);
  if (spec == metadata.specs.end() || spec->second.size() != values.size())
    throw Unreadable(short_name(manifest.uri) + ": its partitions fit none of the table's specs");
  auto value = values.begin();
  for (const PartitionField& field : spec->second) {
    if (field.transform == "identity") file.identity_values[field.source_id] = partition_value_of(*value);
    // Version 1 drops a partition field by making it void.
    if (field.transform != "void") {
      const std::vector<std::uint8_t> spelling = ManifestJson::to_cbor(*value);
      file.partition += fmt::format("{}:", manifest.spec_id) + std::string(spelling.begin(), spelling.end());
    }
    ++value;
  }
}

ContentFile content_file_of(const ManifestJson& entry, const Manifest& manifest, const Metadata& metadata) {
  const ManifestJson& given = entry.at("data_file");
  const std::int64_t content = number_or(given, "content", 0);
  if (content < 0 || content > static_cast<int>(ContentFile::Content::EqualityDeletes))
    refuse(fmt::format("files whose content is of kind {}", content));
  if (const std::string format = given.at("file_format"); lower_case(format) != "parquet") refuse(format + " files");
  refuse_encrypted(given);
  ContentFile file{.content = static_cast<ContentFile::Content>(content),
                   .uri = given.at("file_path"),
                   .sequence_number = number_or(entry, "sequence_number", manifest.sequence_number)};
  if (file.content == ContentFile::Content::EqualityDeletes) given.at("equality_ids").get_to(file.equality_ids);
  read_partition(given.at("partition"), manifest, metadata, file);
  return file;
}

template <typename Visit>
void for_each_record(const std::string& uri, const Locator& locator, const Visit& visit) {
  try {
    for (const ManifestJson& record : read_avro(locator.find(uri), short_name(uri))) visit(record);
  } catch (const ManifestJson::exception&) {
    throw Unreadable(short_name(uri) + ": an entry lacks a field, or has one of the wrong type");
  }
}

std::vector<Manifest> manifests_of(const Metadata& metadata, const Snapshot& snapshot, const Locator& locator) {
  std::vector<Manifest> manifests;
  if (!snapshot.manifests.empty() && metadata.specs.size() > 1) refuse("several partition specs and no manifest list");
  for (const std::string& uri : snapshot.manifests) manifests.push_back({uri, metadata.spec_id});
  if (snapshot.manifest_list.empty()) return manifests;
  for_each_record(snapshot.manifest_list, locator, [&](const ManifestJson& record) {
    refuse_encrypted(record);
    manifests.push_back(
        {record.at("manifest_path"), record.at("partition_spec_id"), number_or(record, "sequence_number", 0)});
  });
  return manifests;
}

}  // namespace

std::vector<ContentFile> live_files(const Metadata& metadata, const Snapshot& snapshot, const Locator& locator) {
  std::vector<ContentFile> files;
  for (const Manifest& manifest : manifests_of(metadata, snapshot, locator)) {
    for_each_record(manifest.uri, locator, [&](const ManifestJson& entry) {
      if (entry.at("status") != kStatusDeleted) files.push_back(content_file_of(entry, manifest, metadata));
    });
  }
  return files;
}

}  // namespace rerunproof::iceberg
