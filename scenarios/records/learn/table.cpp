#include "scenarios/records/learn/table.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/error.h"
#include "model/text.h"
#include "scenarios/records/learn/formats.h"

namespace rerunproof::records {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

std::string extension_of(std::string name) {
  if (name.ends_with(".gz")) name.erase(name.rfind('.'));
  const std::size_t dot = name.find_last_of("./");
  return dot != std::string::npos && name[dot] == '.' ? lower_case(name.substr(dot + 1)) : "";
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// A leading underscore stays: _id and id are often two columns.
std::string plain_name(std::string_view name) {
  std::string plain = lower_case(trim(name));
  const auto parts_words = [](char letter) { return letter == ' ' || letter == '_' || letter == '-'; };
  if (!plain.empty()) plain.erase(std::remove_if(plain.begin() + 1, plain.end(), parts_words), plain.end());
  return plain;
}

std::optional<Table> read_any(const std::string& name, std::string_view content,
                              const std::vector<std::string>& wanted) {
  const std::string extension = extension_of(name);
  if (is_among(extension, {"csv", "tsv", "psv", "tab"})) return read_delimited(name, content, wanted);
  const std::size_t first = content.find_first_not_of(" \t\r\n");
  const bool looks_like_json = first != std::string_view::npos && (content[first] == '{' || content[first] == '[');
  if (looks_like_json || is_among(extension, {"json", "jsonl", "ndjson"})) return read_json(name, content);

  if (wanted.empty() && is_among(extension, {"txt", "dat"})) return read_delimited(name, content, wanted);

  // Under any other name, only its header shows that a file is a table.
  const std::string start = lower_case(content.substr(0, std::min<std::size_t>(content.find('\n'), 65'536)));
  const auto is_named = [&](const std::string& column) { return start.find(lower_case(column)) != std::string::npos; };
  if (wanted.empty() || !std::ranges::all_of(wanted, is_named) || is_among(extension, {"sql", "xml", "yaml", "yml"})) {
    return std::nullopt;
  }
  return read_delimited(name, content, wanted);
}

}  // namespace

void refuse(const std::string& name, std::size_t line, const std::string& cause) {
  throw UsageError(fmt::format("{}:{}: {}", name, line, cause));
}

void refuse_past_limits(const std::string& name, std::size_t line, std::size_t columns, std::size_t records) {
  if (columns > max_columns) refuse(name, line, "more than the limit of " + count_of(max_columns, "column"));
  if (std::max<std::size_t>(columns, 1) * records > max_values) {
    refuse(name, line, "more than the limit of " + count_of(max_values, "value") + "; use a smaller sample");
  }
}

std::optional<Table> read_table(const std::string& name, std::string_view stored,
                                const std::vector<std::string>& wanted) {
  Encoding encoding;
  const std::string text = decoded(name, stored, encoding);
  std::string_view content = text;
  if (content.substr(0, 4096).find('\0') != std::string_view::npos) return std::nullopt;
  const bool marked = content.starts_with(byte_order_mark);
  if (marked) content.remove_prefix(byte_order_mark.size());
  std::optional<Table> table = read_any(name, content, wanted);
  if (!table) return table;

  Dialect& dialect = table->dialect;
  dialect.encoding = encoding;
  if (marked) dialect.preamble.insert(0, byte_order_mark);
  if (const std::size_t end = content.find_first_of("\r\n"); end != std::string_view::npos && content[end] == '\r') {
    dialect.newline = content.substr(end).starts_with("\r\n") ? "\r\n" : "\r";
  }
  dialect.final_newline = content.empty() || content.back() == '\n' || content.back() == '\r';
  for (Record& record : table->records) record.values.resize(table->columns.size());
  return table;
}

std::string write_table(const Table& table) {
  const Dialect& dialect = table.dialect;
  std::string text = dialect.format == Format::Delimited ? write_delimited(table) : write_json(table);
  if (!dialect.final_newline && !text.empty()) text.resize(text.size() - dialect.newline.size());
  return encoded(dialect.preamble + text, dialect.encoding);
}

std::optional<std::size_t> find_column(const std::vector<std::string>& columns, std::string_view name) {
  auto found = std::ranges::find(columns, name);
  if (found == columns.end()) {
    found = std::ranges::find(columns, plain_name(name), plain_name);
  }
  if (found == columns.end()) return std::nullopt;
  return static_cast<std::size_t>(found - columns.begin());
}

}  // namespace rerunproof::records
