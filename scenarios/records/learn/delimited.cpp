// Finds the header and the records in CSV as people save it.
#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "formats/csv.h"
#include "model/text.h"
#include "scenarios/records/learn/formats.h"

namespace rerunproof::records {
namespace {

using formats::CsvField;
using formats::CsvReader;
using formats::CsvRow;

constexpr std::size_t max_title_rows = 20;

// Moves on to the next row that is not blank, or has too many columns.
bool next_filled(CsvReader& reader) {
  while (reader.next()) {
    if (reader.row().fields.size() > max_columns || !reader.row().is_blank()) return true;
  }
  return false;
}

std::vector<std::string> texts_of(const CsvRow& row) {
  std::vector<std::string> texts;
  for (const CsvField& field : row.fields) texts.push_back(field.text);
  return texts;
}

Record take_record(CsvRow& row, std::size_t width) {
  using Kind = RecordValue::Kind;
  Record record{.line = row.line};
  record.values.reserve(width);
  for (CsvField& field : row.fields) {
    const std::string_view text = field.text;
    const bool is_null = text.empty() || text == "NULL" || text == "null" || text == "\\N";
    record.values.push_back({field.is_quoted ? Kind::Quoted
                             : is_null       ? Kind::Null
                                             : Kind::Bare,
                             std::move(field.text)});
  }
  return record;
}

struct HeaderPlace {
  char delimiter = ',';
  std::size_t rows_above = 0;
};

// The row and the delimiter that give the most of the wanted names, and then the most columns.
HeaderPlace find_header(std::string_view content, const std::vector<std::string>& wanted) {
  HeaderPlace best;
  std::pair<std::ptrdiff_t, std::size_t> best_score;
  for (const char delimiter : formats::kCsvSeparators) {
    CsvReader reader(formats::lines_of(content.substr(0, 1 << 20)), delimiter, max_columns);
    for (std::size_t above = 0; above <= max_title_rows && next_filled(reader); ++above) {
      const std::vector<std::string> names = texts_of(reader.row());
      const std::pair score(
          std::ranges::count_if(wanted, [&](const std::string& name) { return find_column(names, name).has_value(); }),
          names.size());
      if (score > best_score && (above == 0 || score.first > best_score.first)) {
        best = {delimiter, above};
        best_score = score;
      }
    }
  }
  return best;
}

void refuse_repeated_names(const std::string& name, const CsvRow& header) {
  std::set<std::string> seen;
  for (const CsvField& column : header.fields) {
    if (column.text.empty() || seen.insert(column.text).second) continue;
    refuse(name, header.line, fmt::format("the header has the column '{}' twice", column.text));
  }
}

}  // namespace

Table read_delimited(const std::string& name, std::string_view content, const std::vector<std::string>& wanted) {
  const HeaderPlace place = find_header(content, wanted);
  Table table{.dialect = {.format = Format::Delimited, .delimiter = place.delimiter}};
  CsvReader reader(formats::lines_of(content), place.delimiter, max_columns);
  CsvRow& row = reader.row();
  for (std::size_t above = 0; above < place.rows_above; ++above) next_filled(reader);
  if (next_filled(reader)) {
    refuse_past_limits(name, row.line, row.fields.size(), 0);
    refuse_repeated_names(name, row);
    table.columns = texts_of(row);
    table.dialect.preamble = content.substr(0, row.offset);
    table.dialect.quoted_header = row.fields.front().is_quoted;
  }
  const std::size_t width = table.columns.size();
  while (next_filled(reader)) {
    std::vector<CsvField>& fields = row.fields;
    refuse_past_limits(name, row.line, std::max(fields.size(), width), table.records.size() + 1);
    while (fields.size() > width && fields.back().text.empty()) fields.pop_back();
    const bool is_comment = fields.size() != width && fields.front().text.starts_with('#');
    if (is_comment || std::ranges::equal(fields, table.columns, {}, &CsvField::text)) continue;
    if (fields.size() > width) {
      refuse(name, row.line,
             fmt::format("{}, but the header has {}; quote a value that holds the separator",
                         count_of(fields.size(), "field"), width));
    }
    table.records.push_back(take_record(row, width));
  }
  if (reader.is_unclosed()) refuse(name, row.line, "a quote opens in this row and never closes");
  return table;
}

std::string write_delimited(const Table& table) {
  if (table.columns.empty()) return {};
  const Dialect& dialect = table.dialect;
  std::vector<CsvField> fields;
  for (const std::string& column : table.columns) fields.push_back({column, dialect.quoted_header});
  std::string text = formats::csv_text(fields, dialect.delimiter) + dialect.newline;
  for (const Record& record : table.records) {
    fields.clear();
    for (const RecordValue& value : record.values)
      fields.push_back({value.text, value.kind == RecordValue::Kind::Quoted});
    text += formats::csv_text(fields, dialect.delimiter) + dialect.newline;
  }
  return text;
}

}  // namespace rerunproof::records
