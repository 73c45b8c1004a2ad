// Records in JSON Lines, or in a JSON array.
#include "formats/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "model/text.h"
#include "scenarios/records/learn/formats.h"

namespace rerunproof::records {
namespace {

using formats::JsonError;
using formats::JsonValue;

// What is nested inside a record stays JSON text.
RecordValue take_value(JsonValue& member) {
  switch (member.kind) {
    case JsonValue::Kind::Null:
      return {RecordValue::Kind::Null};
    case JsonValue::Kind::Literal:
      return {RecordValue::Kind::Bare, std::move(member.text)};
    case JsonValue::Kind::String:
      return {RecordValue::Kind::Quoted, std::move(member.text)};
    case JsonValue::Kind::Array:
    case JsonValue::Kind::Object:
      break;
  }
  return {RecordValue::Kind::Bare, formats::json_text(member)};
}

std::string cause_of(const JsonError& error) {
  switch (error.kind) {
    case JsonError::Kind::TooDeep:
      return fmt::format("nested deeper than the limit of {}", max_nesting);
    case JsonError::Kind::TooLarge:
      return error.what();
    case JsonError::Kind::Syntax:
      break;
  }
  const char* hint = error.detail == "invalid literal" ? " (JSON has no NaN, Infinity, comments or single quotes)" : "";
  return fmt::format("not valid JSON: {}{}", error.detail, hint);
}

// Adds objects to a table, whose columns are the names that any of them has.
class TableBuilder {
 public:
  TableBuilder(const std::string& name, Table& table) : name_(name), table_(table) {}

  void parse(std::string_view text, std::size_t lines_above) {
    formats::TextBuffer input(text);
    const bool is_array = table_.dialect.format == Format::JsonArray;
    formats::JsonReader reader(input, {.opens_arrays = is_array, .deepest = max_nesting, .most_items = max_values});
    try {
      reader.read_last([&](JsonValue& object, std::size_t line) { add(object, lines_above + line); });
    } catch (const JsonError& error) {
      refuse(name_, lines_above + reader.line(), cause_of(error));
    }
  }

 private:
  void add(JsonValue& object, std::size_t line) {
    if (object.kind != JsonValue::Kind::Object) refuse(name_, line, "a record must be a JSON object");
    Record record{std::vector<RecordValue>(table_.columns.size()), line};
    for (JsonValue& member : object.items) {
      const auto [place, is_new] = places_.try_emplace(member.name, table_.columns.size());
      if (is_new) {
        table_.columns.push_back(member.name);
        refuse_past_limits(name_, line, table_.columns.size(), 0);
        record.values.emplace_back();
      }
      record.values[place->second] = take_value(member);
    }
    table_.records.push_back(std::move(record));
    refuse_past_limits(name_, line, table_.columns.size(), table_.records.size());
  }

  const std::string& name_;
  Table& table_;
  std::unordered_map<std::string, std::size_t> places_;
};

std::string object_of(const Table& table, const Record& record) {
  JsonValue object{JsonValue::Kind::Object};
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    const RecordValue& value = record.values[column];
    if (value.kind == RecordValue::Kind::Absent) continue;
    JsonValue member{JsonValue::Kind::Null, value.text, table.columns[column]};
    if (value.kind == RecordValue::Kind::Quoted) member.kind = JsonValue::Kind::String;
    if (value.kind == RecordValue::Kind::Bare) member.kind = JsonValue::Kind::Literal;
    object.items.push_back(std::move(member));
  }
  return formats::json_text(object, {.is_spaced = table.dialect.spaced, .escapes_text = table.dialect.escapes_text});
}

}  // namespace

Table read_json(const std::string& name, std::string_view content) {
  Table table;
  table.dialect.format = trim(content).starts_with('[') ? Format::JsonArray : Format::JsonLines;
  const std::size_t colon = content.find("\":");
  table.dialect.spaced = colon == std::string_view::npos || content.substr(colon + 2).starts_with(' ');
  table.dialect.escapes_text = content.find("\\u") != std::string_view::npos;
  TableBuilder builder(name, table);
  if (table.dialect.format == Format::JsonArray) {
    builder.parse(content, 0);
    return table;
  }
  const char line_end = content.find('\n') == std::string_view::npos ? '\r' : '\n';
  for (std::size_t above = 0; !content.empty(); ++above) {
    const std::string_view text = content.substr(0, content.find(line_end));
    if (!trim(text).empty()) builder.parse(text, above);
    content.remove_prefix(std::min(content.size(), text.size() + 1));
  }
  return table;
}

std::string write_json(const Table& table) {
  const std::string& newline = table.dialect.newline;
  std::vector<std::string> objects;
  for (const Record& record : table.records) objects.push_back(object_of(table, record));
  if (table.dialect.format == Format::JsonLines) return objects.empty() ? "" : join(objects, newline) + newline;
  if (objects.empty()) return "[]" + newline;
  return fmt::format("[{0}  {1}{0}]{0}", newline, join(objects, "," + newline + "  "));
}

}  // namespace rerunproof::records
