#include "stores/formats/parquet_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "formats/json.h"
#include "model/text.h"
#include "stores/formats/parquet.h"
#include "stores/store.h"

namespace rerunproof {
namespace {

using formats::JsonValue;

constexpr std::string_view kParquetMagic = "PAR1";

bool is_nested_type(const std::string& type) {
  return type.ends_with(']') || type.starts_with("STRUCT") || type.starts_with("MAP");
}

// In a spelling that DuckDB casts back to the type.
JsonValue member_for(const Value& value, const duckdb::ResultColumn& column) {
  Cell cell;
  assign(cell, value);
  JsonValue member{JsonValue::Kind::String, cell.text, column.name};
  const std::optional<double> number = number_in(value);
  if (value.type == Value::Type::Null) {
    member.kind = JsonValue::Kind::Null;
  } else if (value.type == Value::Type::Blob) {
    member.text.clear();
    for (const char byte : value.bytes) member.text += fmt::format("\\x{:02X}", static_cast<unsigned char>(byte));
  } else if ((number && std::isfinite(*number)) || is_nested_type(column.type)) {
    member.kind = JsonValue::Kind::Literal;
    if (column.type == "BOOLEAN") member.text = value.integer != 0 ? "true" : "false";
  }
  return member;
}

// For a column that the sample lacks.
std::string type_for_spelling(const JsonValue& value) {
  if (value.kind != JsonValue::Kind::Literal) return "VARCHAR";
  if (value.text == "true" || value.text == "false") return "BOOLEAN";
  return value.text.find_first_of(".eE") == std::string::npos ? "BIGINT" : "DOUBLE";
}

// JSON Lines of text alone, in members that are named by their column's position.
struct UntypedRows {
  std::vector<duckdb::ResultColumn> columns;
  std::string lines;
};

UntypedRows untyped_rows(std::string_view lines, const std::vector<duckdb::ResultColumn>& known) {
  UntypedRows rows;
  const auto add = [&](JsonValue& record, std::size_t /*line*/) {
    for (JsonValue& member : record.items) {
      auto column = std::ranges::find(rows.columns, member.name, &duckdb::ResultColumn::name);
      if (column == rows.columns.end()) {
        const auto own = std::ranges::find(known, member.name, &duckdb::ResultColumn::name);
        column = rows.columns.insert(column, {member.name, own == known.end() ? type_for_spelling(member) : own->type});
      }
      const bool is_plain = member.kind != JsonValue::Kind::Array && member.kind != JsonValue::Kind::Object;
      member = {member.kind == JsonValue::Kind::Null ? member.kind : JsonValue::Kind::String,
                is_plain ? member.text : formats::json_text(member), fmt::format("c{}", column - rows.columns.begin())};
    }
    rows.lines += formats::json_text(record) + "\n";
  };
  formats::TextBuffer input(lines);
  for (formats::JsonReader reader(input, {}); reader.has_more();) reader.read(add);
  if (rows.lines.empty()) rows.columns = known;
  return rows;
}

std::string query_for(const UntypedRows& rows, const std::string& file) {
  std::vector<std::string> typed;
  std::vector<std::string> untyped;
  for (const duckdb::ResultColumn& column : rows.columns) {
    typed.push_back(fmt::format("c{}{}::{} AS {}", untyped.size(), is_nested_type(column.type) ? "::JSON" : "",
                                column.type, quote_name(column.name)));
    untyped.push_back(fmt::format("c{}: 'VARCHAR'", untyped.size()));
  }
  return fmt::format("SELECT {} FROM read_json({}, format = 'newline_delimited', columns = {{{}}})", join(typed, ", "),
                     duckdb::quote_text(file), join(untyped, ", "));
}

// No option of DuckDB's sets isAdjustedToUTC for these units. In the footer's Thrift, that flag is one byte of the
// logical type, which follows the column's name and converted type.
void mark_as_zoned(std::string& file, const std::string& column) {
  constexpr std::string_view kLocalTimestamp = "\x8C\x12\x1C";
  constexpr std::size_t kMostBytesBetween = 3;
  std::size_t footer = 0;
  for (std::size_t i = 1; i <= 4; ++i) footer = footer << 8U | static_cast<unsigned char>(file[file.size() - 4 - i]);
  const std::string name = static_cast<char>(column.size()) + column;
  for (std::size_t at = file.size() - 8 - footer; (at = file.find(name, at)) != std::string::npos;) {
    at += name.size();
    const std::size_t type = file.substr(at, kMostBytesBetween + kLocalTimestamp.size()).find(kLocalTimestamp);
    if (type == std::string::npos) continue;
    file[at + type + 1] = '\x11';
    return;
  }
}

}  // namespace

bool is_parquet(std::string_view content) {
  return content.starts_with(kParquetMagic) && content.substr(kParquetMagic.size()).ends_with(kParquetMagic);
}

ParquetText::ParquetText(std::string_view content, std::size_t limit) {
  const TempFolder folder;
  const std::filesystem::path file = folder.path() / "sample";
  write_file(file, content);
  ParquetReader parquet;
  columns_ = parquet.describe(file, "the sample");
  const std::vector<ParquetField> fields = parquet.schema(file, "the sample");
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const auto says = [&](const char* word) { return fields[i].logical_type.find(word) != std::string::npos; };
    if (!columns_[i].type.starts_with("TIMESTAMP") || (!says("MilliSeconds") && !says("NanoSeconds"))) continue;
    columns_[i].type = says("MilliSeconds") ? "TIMESTAMP_MS" : "TIMESTAMP_NS";
    if (says("isAdjustedToUTC=1")) zoned_.insert(columns_[i].name);
  }
  parquet.read(file, "the sample", [&](const std::vector<std::string>&, std::span<const Value> row) {
    JsonValue record{JsonValue::Kind::Object};
    for (std::size_t i = 0; i < row.size(); ++i) record.items.push_back(member_for(row[i], columns_[i]));
    text_ += formats::json_text(record) + "\n";
    if (text_.size() > limit) throw Doubt("the sample is too large");
  });
  const std::string notes = fmt::format(
      "SELECT decode(key), decode(value) FROM parquet_kv_metadata({}) "
      "WHERE key IN ('ARROW:schema', 'pandas', 'org.apache.spark.sql.parquet.row.metadata')",
      duckdb::quote_text(file));
  for (const auto& note : duckdb::Session().run(notes)) schemas_[note.at(0)] = note.at(1);
}

std::optional<std::string> ParquetText::file_of(std::string_view lines) const {
  const TempFolder folder;
  try {
    const UntypedRows rows = untyped_rows(lines, columns_);
    write_file(folder.path() / "rows", rows.lines);
    std::vector<std::string> notes;
    for (const auto& [key, value] : schemas_) notes.push_back(quote_name(key) + ": " + duckdb::quote_text(value));
    const bool has_notes = !notes.empty() && duckdb::names_of(rows.columns) == duckdb::names_of(columns_);
    duckdb::Session().run(fmt::format("COPY ({}) TO {} (FORMAT parquet{})", query_for(rows, folder.path() / "rows"),
                                      duckdb::quote_text(folder.path() / "file"),
                                      has_notes ? ", KV_METADATA {" + join(notes, ", ") + "}" : ""));
  } catch (const formats::JsonError&) {
    return std::nullopt;
  } catch (const duckdb::Error& error) {
    const std::string_view message = error.what();
    if (message.find("Conversion Error") == std::string::npos && message.find("Invalid Input") == std::string::npos)
      throw;
    return std::nullopt;
  }
  std::string file = read_file(folder.path() / "file");
  for (const std::string& column : zoned_) mark_as_zoned(file, column);
  return file;
}

}  // namespace rerunproof
