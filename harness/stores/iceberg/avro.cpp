#include "stores/iceberg/avro.h"

#include <avro.h>
#include <fmt/core.h>

#include <cstdio>
#include <mutex>
#include <nlohmann/json.hpp>
#include <set>

#include "stores/raw_view.h"
#include "stores/store.h"

namespace rerunproof::iceberg {
namespace {

using AvroJson = nlohmann::ordered_json;

constexpr std::size_t kSyncMarkerBytes = 16;
constexpr std::size_t kDeepestAvroType = 200;

template <typename Scalar>
Scalar scalar_of(int (*get)(const avro_value_iface_t*, const void*, Scalar*), const avro_value_t& value) {
  Scalar scalar{};
  get(value.iface, value.self, &scalar);
  return scalar;
}

AvroJson from_avro(const avro_value_t& value);

AvroJson from_avro_container(const avro_value_t& value) {
  AvroJson all = avro_value_get_type(&value) == AVRO_ARRAY ? AvroJson::array() : AvroJson::object();
  for (std::size_t i = 0, size = scalar_of(value.iface->get_size, value); i < size; ++i) {
    avro_value_t child{};
    const char* name = nullptr;
    avro_value_get_by_index(&value, i, &child, &name);
    // Statistics are most of a manifest, and no reader of whole tables needs them.
    const std::string_view word = name == nullptr ? "" : name;
    const bool is_statistic = (word.ends_with("_counts") || word.ends_with("_bounds") || word == "column_sizes") &&
                              avro_schema_record_field_get(avro_value_get_schema(&value), "file_path") != nullptr;
    if (all.is_array()) {
      all.push_back(from_avro(child));
    } else if (!is_statistic) {
      all[std::string(word)] = from_avro(child);
    }
  }
  return all;
}

AvroJson from_avro(const avro_value_t& value) {
  const void* bytes = nullptr;
  const char* text = nullptr;
  std::size_t size = 0;
  switch (avro_value_get_type(&value)) {
    case AVRO_BOOLEAN:
      return scalar_of(value.iface->get_boolean, value) != 0;
    case AVRO_INT32:
      return scalar_of(value.iface->get_int, value);
    case AVRO_INT64:
      return scalar_of(value.iface->get_long, value);
    case AVRO_FLOAT:
      return scalar_of(value.iface->get_float, value);
    case AVRO_DOUBLE:
      return scalar_of(value.iface->get_double, value);
    case AVRO_STRING:
      avro_value_get_string(&value, &text, &size);
      return std::string(text, size == 0 ? 0 : size - 1);
    case AVRO_BYTES:
    case AVRO_FIXED: {
      (value.iface->get_bytes != nullptr ? value.iface->get_bytes : value.iface->get_fixed)(value.iface, value.self,
                                                                                            &bytes, &size);
      const auto* first = static_cast<const std::uint8_t*>(bytes);
      return AvroJson::binary(std::vector(first, first + size));
    }
    case AVRO_UNION:
      return from_avro(scalar_of(value.iface->get_current_branch, value));
    case AVRO_ARRAY:
    case AVRO_MAP:
    case AVRO_RECORD:
      return from_avro_container(value);
    case AVRO_NULL:
    case AVRO_ENUM:
    case AVRO_LINK:
      break;
  }
  return nullptr;
}

// The library takes some cuts for the end of the file. The header and each block end in the same marker, so a whole
// file's last bytes either stand earlier in it too, or follow the zero that closes the header.
void require_last_marker(const std::string& bytes, const std::string& shown, bool has_records) {
  const std::size_t last = bytes.size() - std::min(bytes.size(), kSyncMarkerBytes);
  if (bytes.find(bytes.substr(last)) < last || (!has_records && last > 0 && bytes[last - 1] == '\0')) return;
  throw Unreadable(shown + ": the Avro file is cut short");
}

std::string ascii_name(const std::string& name) {
  std::string plain;
  for (const unsigned char byte : name) {
    const bool fits = byte < 0x80 && (plain.empty() ? std::isalpha(byte) : std::isalnum(byte)) != 0;
    plain += fits || byte == '_' ? std::string(1, static_cast<char>(byte)) : fmt::format("_x{:02X}", byte);
  }
  return plain;
}

// Writers give fields names in any script, and define a type such as decimal_9_2 once for each use. The library refuses
// both. Names take no part in how records are encoded.
void rename_for_library(AvroJson& type, std::set<std::string>& defined, std::size_t depth = 0) {
  if (depth == kDeepestAvroType) return;
  if (type.is_array()) {
    for (AvroJson& choice : type) rename_for_library(choice, defined, depth + 1);
  }
  if (!type.is_object()) return;
  if (type.contains("name") && type["name"].is_string()) {
    std::string name = type["name"];
    while (!defined.insert(name).second) name += std::to_string(defined.size());
    type["name"] = name;
  }
  for (const char* inner : {"items", "values"}) {
    if (type.contains(inner)) rename_for_library(type[inner], defined, depth + 1);
  }
  if (!type.contains("fields")) return;
  for (AvroJson& field : type["fields"]) {
    field.at("name") = ascii_name(field.at("name"));
    rename_for_library(field.at("type"), defined, depth + 1);
  }
}

// The header is a map, in which each key and value follows its doubled length, at seven bits to a byte.
std::string with_plain_names(std::string bytes) {
  constexpr std::string_view kSchemaKey = "\026avro.schema";
  const std::size_t key = bytes.find(kSchemaKey);
  if (key == std::string::npos) return bytes;
  const std::size_t start = key + kSchemaKey.size();
  std::size_t end = start;
  std::uint64_t doubled = 0;
  for (unsigned shift = 0, byte = 0x80; byte >= 0x80 && shift < 64 && end < bytes.size(); shift += 7) {
    byte = static_cast<unsigned char>(bytes[end++]);
    doubled |= std::uint64_t{byte & 0x7FU} << shift;
  }
  AvroJson schema = AvroJson::parse(bytes.substr(end, doubled / 2), nullptr, false);
  if (schema.is_discarded()) return bytes;
  std::set<std::string> defined;
  rename_for_library(schema, defined);
  const std::string text = schema.dump();
  std::string length;
  for (std::uint64_t rest = 2 * text.size(); rest > 0; rest >>= 7U)
    length += static_cast<char>((rest & 0x7FU) | (rest >= 0x80 ? 0x80U : 0U));
  return bytes.replace(start, end - start + doubled / 2, length + text);
}

}  // namespace

nlohmann::ordered_json read_avro(const std::filesystem::path& file, const std::string& shown) {
  const LiveFile stored(file);
  std::string bytes = with_plain_names(stored.read(0, stored.size()));
  // The library keeps its last error in one place for all threads.
  static std::mutex library;
  const std::lock_guard lock(library);
  const auto fail = [&] {
    const std::string cause = avro_strerror();
    if (cause.find("nknown codec") != std::string::npos)
      throw Doubt(shown + ": the Avro library cannot read it: " + cause);
    throw Unreadable(shown + ": the Avro file is damaged or cut short");
  };
  avro_set_error("%s", "");
  avro_file_reader_t opened = nullptr;
  const std::unique_ptr<FILE, int (*)(FILE*)> stream(::fmemopen(bytes.data(), bytes.size(), "r"), std::fclose);
  if (!stream || avro_file_reader_fp(stream.get(), file.c_str(), 0, &opened) != 0) fail();
  const std::unique_ptr<avro_file_reader_t_, decltype(&avro_file_reader_close)> reader(opened, avro_file_reader_close);
  const std::unique_ptr<avro_obj_t, decltype(&avro_schema_decref)> schema(avro_file_reader_get_writer_schema(opened),
                                                                          avro_schema_decref);
  const auto release = [](avro_value_iface_t* made) { avro_value_iface_decref(made); };
  const std::unique_ptr<avro_value_iface_t, decltype(release)> type(avro_generic_class_from_schema(schema.get()));
  avro_value_t record{};
  if (!type || avro_generic_value_new(type.get(), &record) != 0) fail();
  const std::unique_ptr<avro_value_t, decltype(&avro_value_decref)> owned(&record, avro_value_decref);

  AvroJson records = AvroJson::array();
  int status = 0;
  while ((status = avro_file_reader_read_value(opened, &record)) == 0) records.push_back(from_avro(record));
  if (status != EOF) fail();
  require_last_marker(bytes, shown, !records.empty());
  return records;
}

}  // namespace rerunproof::iceberg
