// Finds the header and the records in CSV as people save it.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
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

// Without the empty fields with which a spreadsheet pads a title.
std::size_t filled_width(const std::vector<std::string>& row) {
  const auto is_filled = [](const std::string& text) { return !trim(text).empty(); };
  return static_cast<std::size_t>(row.rend() - std::find_if(row.rbegin(), row.rend(), is_filled));
}

// The first rows, as one delimiter parts them.
struct Opening {
  std::vector<std::vector<std::string>> rows;
  std::size_t width = 1;      // Of most rows that have the delimiter at all,
  std::size_t even_rows = 0;  // and how many those are.

  Opening(std::string_view content, char delimiter) {
    CsvReader reader(formats::lines_of(content.substr(0, 1 << 20)), delimiter, max_columns);
    std::map<std::size_t, std::size_t> by_width;
    while (rows.size() <= 3 * max_title_rows && next_filled(reader)) {
      const std::size_t size = rows.emplace_back(texts_of(reader.row())).size();
      if (size > 1) std::tie(even_rows, width) = std::max(std::pair(even_rows, width), {++by_width[size], size});
    }
  }

  bool has_figures(std::size_t row) const {
    const auto is_figure = [](const std::string& text) { return text.find_first_of("0123456789") == 0; };
    return row < rows.size() && std::ranges::any_of(rows[row], is_figure);
  }

  // A title leaves empty the columns that most rows below it fill.
  bool is_title(std::size_t row) const {
    const auto is_wider = [&](const auto& other) { return filled_width(other) > filled_width(rows[row]); };
    const auto below = rows.begin() + static_cast<std::ptrdiff_t>(row) + 1;
    return std::count_if(below, rows.end(), is_wider) * 2 > rows.end() - below;
  }

  bool may_be_header(std::size_t row) const {
    if (rows[row][0].starts_with("sep=") || is_title(row)) return false;
    // Above another row of words, these are a comment and a title that holds the delimiter.
    const bool is_odd = rows[row][0].starts_with('#') || filled_width(rows[row]) > width;
    return !is_odd || has_figures(row + 1);
  }
};

// The row and the delimiter that give the most of the wanted names. After that, the shape of the table decides.
HeaderPlace find_header(std::string_view content, const std::vector<std::string>& wanted) {
  HeaderPlace best;
  std::tuple<std::ptrdiff_t, std::size_t, std::size_t, bool> best_score;
  for (const char delimiter : formats::kCsvSeparators) {
    const Opening opening(content, delimiter);
    for (std::size_t above = 0; above <= max_title_rows && above < opening.rows.size(); ++above) {
      const std::vector<std::string>& names = opening.rows[above];
      const auto is_there = [&](const std::string& name) { return find_column(names, name).has_value(); };
      const std::tuple score(std::ranges::count_if(wanted, is_there), opening.even_rows, opening.width,
                             opening.may_be_header(above));
      if (score <= best_score) continue;
      best = {delimiter, above};
      best_score = score;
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
