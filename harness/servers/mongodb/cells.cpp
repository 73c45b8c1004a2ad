#include "servers/mongodb/cells.h"

#include <fmt/format.h>

#include <cmath>
#include <cstdlib>

#include "formats/json.h"
#include "stores/formats/row_file.h"

namespace rerunproof::mongodb {
namespace {

using formats::JsonValue;

constexpr std::int64_t kMillisecondsPerSecond = 1000;

bool is_uuid(const Field& field) {
  bson_subtype_t subtype = BSON_SUBTYPE_BINARY;
  std::uint32_t size = 0;
  const std::uint8_t* bytes = nullptr;
  bson_iter_binary(field.get(), &subtype, &size, &bytes);
  return size == kUuidBytes && (subtype == BSON_SUBTYPE_UUID || subtype == BSON_SUBTYPE_UUID_DEPRECATED);
}

std::string decimal_text(const Field& field) {
  bson_decimal128_t number;
  bson_iter_decimal128(field.get(), &number);
  char text[BSON_DECIMAL128_STRING];
  bson_decimal128_to_string(&number, text);
  return text;
}

// JSON has no literal for NaN or infinity.
JsonValue json_number(std::string text) {
  return {text.find_first_of("nN") == std::string::npos ? JsonValue::Kind::Literal : JsonValue::Kind::String,
          std::move(text)};
}

JsonValue json_value(const Field& field) {
  using enum JsonValue::Kind;
  switch (field.type()) {
    case BSON_TYPE_NULL:
    case BSON_TYPE_UNDEFINED:
      return {};
    case BSON_TYPE_BOOL:
      return {Literal, field.is_true() ? "true" : "false"};
    case BSON_TYPE_INT32:
    case BSON_TYPE_INT64:
      return {Literal, std::to_string(field.number())};
    case BSON_TYPE_DOUBLE:
      return json_number(fmt::to_string(bson_iter_double(field.get())));
    case BSON_TYPE_DECIMAL128:
      return json_number(decimal_text(field));
    case BSON_TYPE_UTF8:
      return {String, std::string(field.text())};
    case BSON_TYPE_OID:
      return {String, object_id_text(field)};
    case BSON_TYPE_DATE_TIME:
      return {String, timestamp_text(bson_iter_date_time(field.get()), kMillisecondsPerSecond)};
    case BSON_TYPE_DOCUMENT:
    case BSON_TYPE_ARRAY: {
      JsonValue nested{field.type() == BSON_TYPE_ARRAY ? Array : Object};
      for (const Field& item : fields_of(field.document()))
        nested.items.emplace_back(json_value(item)).name = item.name();
      return nested;
    }
    default:
      if (field.type() == BSON_TYPE_BINARY && is_uuid(field)) return {String, uuid_text(field.text())};
      const std::string json = json_of(Builder().field("value", field).finish());
      const std::optional<JsonValue> parsed = formats::parse_json(json);
      return parsed ? parsed->items.at(0) : JsonValue{String, json};
  }
}

}  // namespace

std::string object_id_text(const Field& field) {
  char text[2 * sizeof(bson_oid_t) + 1];
  bson_oid_to_string(bson_iter_oid(field.get()), text);
  return text;
}

void set_cell(RowBuffer& row, std::size_t column, const Field& field) {
  const bson_type_t type = field.type();
  if (type == BSON_TYPE_UTF8) return row.set(column, text_value(field.text()));
  if (type == BSON_TYPE_DOUBLE) return row.set(column, real_value(bson_iter_double(field.get())));
  if (type == BSON_TYPE_INT32 || type == BSON_TYPE_INT64) return row.set(column, integer_value(field.number()));
  if (type == BSON_TYPE_BINARY && !is_uuid(field)) return row.set(column, blob_value(field.text()));
  const JsonValue value = json_value(field);
  if (value.kind != JsonValue::Kind::String) return set_json(row, column, formats::json_text(value));
  row.set(column,
          type == BSON_TYPE_DECIMAL128 ? real_value(std::strtod(value.text.c_str(), nullptr)) : text_value(value.text));
}

}  // namespace rerunproof::mongodb
