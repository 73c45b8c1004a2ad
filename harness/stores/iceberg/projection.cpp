#include "stores/iceberg/projection.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "formats/json.h"
#include "stores/store.h"

namespace rerunproof::iceberg {
namespace {

using formats::JsonValue;

constexpr std::int64_t kMicroseconds = 1'000'000;

// Null if the file does not have the field.
const ParquetField* stored_as(const Field& field, const std::vector<ParquetField>& stored, const Metadata& metadata) {
  const auto mapped = metadata.mapped_names.find(field.id);
  const auto found = std::ranges::find_if(stored, [&](const ParquetField& each) {
    if (each.id) return each.id == field.id;
    return mapped != metadata.mapped_names.end() && std::ranges::count(mapped->second, each.name) > 0;
  });
  if (found != stored.end()) return &*found;
  if (field.has_default) refuse("a default value for rows that are older than their column");
  return nullptr;
}

bool holds_a_struct(const Field& field) {
  return field.type == "struct" || std::ranges::any_of(field.inner, holds_a_struct);
}

// Parquet puts a repeated group between a list or a map and its values. Old writers of lists did without.
const ParquetField& stored_values_of(const Field& field, const ParquetField& stored) {
  if (stored.inner.size() != 1) throw Unreadable("a data file has another type for the column " + field.name);
  const ParquetField& repeated = stored.inner.front();
  const bool is_only_a_level = field.type == "map" || (repeated.inner.size() == 1 && repeated.name != "array" &&
                                                       !repeated.name.ends_with("_tuple"));
  return is_only_a_level && !repeated.inner.empty() ? repeated.inner.back() : repeated;
}

// Gives each struct in a value just the fields that the table has now, under their present names.
void reshape(JsonValue& value, const Field& field, const ParquetField& stored, const Metadata& metadata) {
  if (value.kind == JsonValue::Kind::Null || !holds_a_struct(field)) return;
  if (field.type != "struct") {
    for (JsonValue& item : value.items) reshape(item, field.inner.front(), stored_values_of(field, stored), metadata);
    return;
  }
  std::vector<JsonValue> members;
  for (const Field& inner : field.inner) {
    JsonValue& member = members.emplace_back();
    if (const ParquetField* own = stored_as(inner, stored.inner, metadata)) {
      const auto found = std::ranges::find(value.items, own->name, &JsonValue::name);
      if (found != value.items.end()) member = *found;
      reshape(member, inner, *own, metadata);
    }
    member.name = inner.name;
  }
  value.items = std::move(members);
}

// The bytes are the digits as one number, in two's complement, with the highest byte first.
std::string decimal_spelling(const std::string& bytes, const std::string& type) {
  __uint128_t digits = !bytes.empty() && static_cast<signed char>(bytes.front()) < 0 ? ~__uint128_t{0} : 0;
  for (const char byte : bytes) digits = digits << 8U | static_cast<unsigned char>(byte);
  return fmt::format("{}e-{}", static_cast<__int128_t>(digits), std::atoi(type.c_str() + type.find(',') + 1));
}

void set_bytes(RowBuffer& row, std::size_t column, const Field& field, const std::string& bytes) {
  if (field.type.starts_with("decimal")) return row.set_number(column, decimal_spelling(bytes, field.type));
  if (field.type == "uuid" && bytes.size() == kUuidBytes) return row.set(column, text_value(uuid_text(bytes)));
  row.set(column, field.type == "string" || field.type == "uuid" ? text_value(bytes) : blob_value(bytes));
}

void set_identity_value(RowBuffer& row, std::size_t column, const Field& field, const PartitionValue& value) {
  if (const auto* bytes = std::get_if<std::string>(&value)) return set_bytes(row, column, field, *bytes);
  if (const auto* real = std::get_if<double>(&value))
    return row.set(column, field.type == "float" ? float_value(static_cast<float>(*real)) : real_value(*real));
  const auto* number = std::get_if<std::int64_t>(&value);
  if (number == nullptr) return;
  if (field.type == "date") return row.set(column, text_value(date_text(*number)));
  if (!field.type.starts_with("time")) return row.set(column, integer_value(*number));
  std::string text = timestamp_text(*number, kMicroseconds);
  if (field.type == "time") text = text.substr(text.find('T') + 1, text.find('Z') - text.find('T') - 1);
  row.set(column, text_value(text));
}

// Whether a cell that DuckDB reads by the file's type may differ from what it is by the table's.
bool may_need_conversion(const Field& field, const ParquetField& stored) {
  return holds_a_struct(field) || (field.type == "double" && stored.physical_type == "FLOAT") || field.type == "uuid" ||
         (field.type == "string" && stored.converted_type.empty());
}

void set_converted(RowBuffer& row, std::size_t column, const Value& cell, const Field& field,
                   const ParquetField& stored, const Metadata& metadata) {
  row.set(column, cell);
  if (const std::optional<double> number = number_in(cell); number && field.type == "double") {
    // Once its file is written again, the column holds the float's exact value.
    row.set(column, real_value(static_cast<float>(*number)));
  } else if (cell.type == Value::Type::Blob) {
    set_bytes(row, column, field, std::string(cell.bytes));
  } else if (std::optional<JsonValue> nested = holds_a_struct(field) ? formats::parse_json(cell.bytes) : std::nullopt) {
    reshape(*nested, field, stored, metadata);
    set_json(row, column, formats::json_text(*nested));
  }
}

}  // namespace

void FileProjector::read(const ContentFile& file, const std::vector<Field>& fields,
                         const std::function<void(std::span<const Value>)>& visit) const {
  const std::filesystem::path path = locator_.find(file.uri);
  const std::vector<ParquetField> stored = parquet_.schema(path, short_name(file.uri));
  if (metadata_.mapped_names.empty() &&
      std::ranges::none_of(stored, [](const ParquetField& each) { return !!each.id; }))
    refuse("a file without field ids, and no name mapping");

  struct Source {
    std::size_t column;
    std::size_t position;  // In the file.
    bool is_converted;
  };
  std::vector<Source> sources;
  RowBuffer own(fields.size());
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const auto constant = file.identity_values.find(fields[i].id);
    if (const ParquetField* found = stored_as(fields[i], stored, metadata_)) {
      sources.push_back({i, static_cast<std::size_t>(found - stored.data()), may_need_conversion(fields[i], *found)});
    } else if (file.content != ContentFile::Content::Data) {
      throw Unreadable(fmt::format("{}: the delete file lacks the column {}", short_name(file.uri), fields[i].name));
    } else if (constant != file.identity_values.end()) {
      set_identity_value(own, i, fields[i], constant->second);
    }
  }
  std::vector<Value> row(own.values().begin(), own.values().end());
  parquet_.read(path, short_name(file.uri), [&](const std::vector<std::string>&, std::span<const Value> cells) {
    for (const Source& source : sources) {
      const std::size_t i = source.column;
      if (source.is_converted)
        set_converted(own, i, cells[source.position], fields[i], stored[source.position], metadata_);
      row[i] = source.is_converted ? own.values()[i] : cells[source.position];
    }
    visit(row);
  });
}

}  // namespace rerunproof::iceberg
