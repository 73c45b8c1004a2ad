// JSON Lines and JSON arrays, through nlohmann_json's event parser, which keeps the spelling of numbers.
#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "model/text.h"
#include "scenarios/records/formats.h"

namespace rerunproof::records {
namespace {

using Json = nlohmann::json;

std::string json_string(const std::string& text, bool escape) {
  return Json(text).dump(-1, ' ', escape, Json::error_handler_t::replace);
}

// Counts the lines that the parser has consumed.
struct CountingIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  const char* at;
  std::size_t* line;

  reference operator*() const { return *at; }
  CountingIterator& operator++() {
    if (*at++ == '\n') ++*line;
    return *this;
  }
  bool operator==(const CountingIterator& other) const { return at == other.at; }
};

// Turns events into records. What is nested inside a record is put together again as text.
class RecordBuilder : public nlohmann::json_sax<Json> {
 public:
  RecordBuilder(const std::string& name, Table& table)
      : name_(name), table_(table), record_depth_(table.dialect.format == Format::JsonArray ? 2 : 1) {}

  void parse(std::string_view text, std::size_t first_line) {
    line_ = first_line;
    Json::sax_parse(CountingIterator{text.data(), &line_}, CountingIterator{text.data() + text.size(), &line_}, this);
  }

  bool null() override { return add(RecordValue::Kind::Null, "null"); }
  bool boolean(bool value) override { return add(RecordValue::Kind::Bare, value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return add(RecordValue::Kind::Bare, std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return add(RecordValue::Kind::Bare, std::to_string(value)); }
  bool number_float(number_float_t, const string_t& text) override { return add(RecordValue::Kind::Bare, text); }
  bool string(string_t& text) override {
    return add(RecordValue::Kind::Quoted, nested() ? json_string(text, false) : text);
  }
  bool binary(binary_t&) override { return false; }
  bool start_object(std::size_t) override { return open('{'); }
  bool end_object() override { return close('}'); }
  bool start_array(std::size_t) override { return open('['); }
  bool end_array() override { return close(']'); }

  bool key(string_t& name) override {
    if (nested()) {
      append(json_string(name, false) + ':');
      return true;
    }
    const auto [known, is_new] = places_.try_emplace(name, table_.columns.size());
    if (is_new) table_.columns.push_back(name);
    refuse_past_limits(name_, line_, table_.columns.size(), table_.records.size());
    column_ = known->second;
    std::vector<RecordValue>& values = table_.records.back().values;
    values.resize(std::max(values.size(), column_ + 1));
    values[column_] = {};
    return true;
  }

  // The library's message, less its own idea of the place and the text that it read, which may be a cell's value.
  bool parse_error(std::size_t, const std::string&, const Json::exception& error) override {
    std::string_view cause = error.what();
    if (const std::size_t dash = cause.find(" - "); dash != std::string_view::npos) cause.remove_prefix(dash + 3);
    cause = cause.substr(0, std::min({cause.find("; last read"), cause.find(" parsing '"), std::size_t{120}}));
    const char* hint = cause == "invalid literal" ? " (JSON has no NaN, Infinity, comments or single quotes)" : "";
    refuse(name_, line_, fmt::format("not valid JSON: {}{}", cause, hint));
  }

 private:
  bool nested() const { return depth_ > record_depth_; }
  RecordValue& current() { return table_.records.back().values[column_]; }

  void append(std::string_view token) {
    std::string& text = current().text;
    if (!text.empty() && text.back() != '[' && text.back() != '{' && text.back() != ':') text += ',';
    text += token;
  }

  bool add(RecordValue::Kind kind, const std::string& text) {
    if (depth_ < record_depth_) refuse(name_, line_, "a record must be a JSON object");
    if (nested()) {
      append(text);
    } else {
      current() = {kind, kind == RecordValue::Kind::Null ? "" : text};
    }
    return true;
  }

  bool open(char bracket) {
    if (++depth_ > max_nesting) refuse(name_, line_, fmt::format("nested deeper than the limit of {}", max_nesting));
    if (depth_ == record_depth_) {
      if (bracket != '{') refuse(name_, line_, "a record must be a JSON object");
      table_.records.push_back({.line = line_});
      refuse_past_limits(name_, line_, table_.columns.size(), table_.records.size());
    } else if (nested()) {
      current().kind = RecordValue::Kind::Bare;
      append({&bracket, 1});
    }
    return true;
  }

  bool close(char bracket) {
    if (nested()) current().text += bracket;
    --depth_;
    return true;
  }

  const std::string& name_;
  Table& table_;
  std::size_t record_depth_;
  std::unordered_map<std::string, std::size_t> places_;
  std::size_t depth_ = 0, column_ = 0, line_ = 1;
};

std::string object_of(const Table& table, const Record& record) {
  const Dialect& dialect = table.dialect;
  std::vector<std::string> members;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    const RecordValue& value = record.values[column];
    if (value.kind == RecordValue::Kind::Absent) continue;
    std::string member = json_string(table.columns[column], dialect.escapes_text) + (dialect.spaced ? ": " : ":");
    if (value.kind == RecordValue::Kind::Quoted) member += json_string(value.text, dialect.escapes_text);
    if (value.kind == RecordValue::Kind::Bare) member += value.text;
    if (value.kind == RecordValue::Kind::Null) member += "null";
    members.push_back(std::move(member));
  }
  return '{' + join(members, dialect.spaced ? ", " : ",") + '}';
}

}  // namespace

Table read_json(const std::string& name, std::string_view content) {
  Table table;
  table.dialect.format = trim(content).starts_with('[') ? Format::JsonArray : Format::JsonLines;
  const std::size_t colon = content.find("\":");
  table.dialect.spaced = colon == std::string_view::npos || content.substr(colon + 2).starts_with(' ');
  table.dialect.escapes_text = content.find("\\u") != std::string_view::npos;
  RecordBuilder builder(name, table);
  if (table.dialect.format == Format::JsonArray) {
    builder.parse(content, 1);
    return table;
  }
  const char line_end = content.find('\n') == std::string_view::npos ? '\r' : '\n';
  for (std::size_t line = 1; !content.empty(); ++line) {
    const std::string_view text = content.substr(0, content.find(line_end));
    if (!trim(text).empty()) builder.parse(text, line);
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
