// What a CSV file means as a table of canonical cells.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "formats/csv.h"
#include "model/text.h"
#include "stores/formats/row_file.h"
#include "stores/formats/text_input.h"
#include "stores/store.h"

namespace rerunproof {
namespace {

char separator_of(std::string_view header) {
  std::map<char, int> counts;
  bool is_quoted = false;
  for (const char letter : header) {
    if (letter == '"') is_quoted = !is_quoted;
    if (!is_quoted) ++counts[letter];
  }
  return *std::ranges::max_element(formats::kCsvSeparators, {}, [&](char candidate) { return counts[candidate]; });
}

std::vector<std::string> names_in(const formats::CsvRow& header) {
  std::vector<std::string> names;
  for (const formats::CsvField& field : header.fields) names.emplace_back(trim(field.text));
  return made_unique(names);
}

// Returns the header.
std::vector<std::string> read_rows(const std::filesystem::path& file, const std::string& shown,
                                   const RecordVisitor& visit, const bool& stop) {
  TextInput input(file, shown);
  std::string line;
  while (input.read_line(line) && trim(line).empty()) input.end_record();
  // Spreadsheets may name the separator on a line of its own.
  const bool is_named = line.starts_with("sep=") && line.find_first_of("\r\n") == 5;
  const auto lines = [&, is_pending = !is_named]() mutable -> std::string_view {
    if (!std::exchange(is_pending, false)) input.read_line(line);
    return line;
  };
  formats::CsvReader reader(lines, is_named ? line[4] : separator_of(line));

  std::vector<std::string> names;
  RowBuffer row(0);
  while (!stop && reader.next()) {
    input.end_record();
    const std::vector<formats::CsvField>& fields = reader.row().fields;
    if (names.empty()) {
      names = names_in(reader.row());
      row = RowBuffer(names.size());
      continue;
    }
    if (fields.size() == 1 && names.size() > 1 && reader.row().is_blank()) continue;
    if (fields.size() != names.size())
      input.fail(fmt::format("{} where the header has {}", count_of(fields.size(), "field"), names.size()));
    row.clear();
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (fields[i].is_quoted || !fields[i].text.empty()) set_untyped(row, i, fields[i].text);
    }
    visit(names, row.values());
  }
  if (reader.is_unclosed()) input.fail("the file ends inside a quoted field");
  return names;
}

}  // namespace

void read_csv(const std::filesystem::path& file, const std::string& shown, const RecordVisitor& visit) {
  read_rows(file, shown, visit, false);
}

std::vector<std::string> csv_header(const std::filesystem::path& file, const std::string& shown) {
  return read_rows(
      file, shown, [](const std::vector<std::string>&, std::span<const Value>) {}, false);
}

std::vector<std::string> csv_columns(const std::filesystem::path& file, const std::string& shown) {
  std::vector<std::string> columns;
  bool is_known = false;
  const auto keep = [&](const std::vector<std::string>& names, std::span<const Value>) {
    columns = names;
    is_known = true;
  };
  read_rows(file, shown, keep, is_known);
  return columns;
}

}  // namespace rerunproof
