// CSV, TSV and their relatives, through libcsv.
#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "model/text.h"
#include "scenarios/records/formats.h"

namespace rerunproof::records {
namespace {

constexpr std::size_t max_title_rows = 20;

// Gives one row at a time. libcsv is fed a field at a time, so that each field's place and quoting are known.
class RowReader {
 public:
  RowReader(std::string_view content, char delimiter) : content_(content), stops_{delimiter, '\r', '\n'} {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, static_cast<unsigned char>(delimiter));
    csv_set_space_func(&parser_, [](unsigned char) { return 0; });
    csv_set_blk_size(&parser_, 1 << 20);
  }
  RowReader(const RowReader&) = delete;
  RowReader& operator=(const RowReader&) = delete;
  ~RowReader() { csv_free(&parser_); }

  // The next row that is not blank. A row with too many columns is cut short just past the limit.
  std::optional<Record> next() {
    while (position_ < content_.size()) {
      start_row();
      while (!row_ended_ && position_ < content_.size() && row_.values.size() <= max_columns) feed_field();
      if (!row_ended_ && position_ == content_.size() && row_start_ < position_) {
        feed("\n");
        if (!row_ended_) unclosed_line_ = row_.line;
      }
      const auto is_blank = [](const RecordValue& value) { return trim(value.text).empty(); };
      const bool too_wide = row_.values.size() > max_columns;
      if (too_wide || (unclosed_line_ == 0 && !std::ranges::all_of(row_.values, is_blank))) return std::move(row_);
    }
    return std::nullopt;
  }

  std::size_t row_start() const { return row_start_; }
  std::size_t unclosed_line() const { return unclosed_line_; }  // Of a row whose quote never ends, or 0.

 private:
  void start_row() {
    while (position_ < content_.size() && (content_[position_] == '\r' || content_[position_] == '\n')) advance(1);
    row_ = {.line = line_};
    row_ended_ = false;
    row_start_ = field_start_ = position_;
  }

  void advance(std::size_t bytes) {
    position_ += bytes;
    const std::string_view rest = content_.substr(position_ - 1);
    if (rest.starts_with('\n') || (rest.starts_with('\r') && !rest.starts_with("\r\n"))) ++line_;
  }

  void feed_field() {
    const std::string_view rest = content_.substr(position_);
    const std::string_view piece = rest.substr(0, std::min(rest.find_first_of(stops_), rest.size() - 1) + 1);
    advance(piece.size());
    feed(piece);
  }

  void feed(std::string_view piece) {
    const auto on_field = [](void* text, std::size_t size, void* self) {
      static_cast<RowReader*>(self)->add_field(size == 0 ? "" : std::string(static_cast<const char*>(text), size));
    };
    const auto on_row = [](int, void* self) { static_cast<RowReader*>(self)->row_ended_ = true; };
    if (csv_parse(&parser_, piece.data(), piece.size(), on_field, on_row, this) != piece.size()) throw std::bad_alloc();
  }

  void add_field(std::string text) {
    const bool quoted = content_.substr(std::exchange(field_start_, position_)).starts_with('"');
    const bool null = text.empty() || text == "NULL" || text == "null" || text == "\\N";
    row_.values.push_back({quoted ? RecordValue::Kind::Quoted
                           : null ? RecordValue::Kind::Null
                                  : RecordValue::Kind::Bare,
                           std::move(text)});
  }

  std::string_view content_;
  std::string stops_;
  csv_parser parser_{};
  Record row_;
  bool row_ended_ = false;
  std::size_t position_ = 0, row_start_ = 0, field_start_ = 0, line_ = 1, unclosed_line_ = 0;
};

std::vector<std::string> texts_of(const Record& row) {
  std::vector<std::string> texts;
  for (const RecordValue& value : row.values) texts.push_back(value.text);
  return texts;
}

struct HeaderPlace {
  char delimiter = ',';
  std::size_t rows_above = 0;
};

// The row and the delimiter that give the most of the wanted names, and then the most columns.
HeaderPlace find_header(std::string_view content, const std::vector<std::string>& wanted) {
  HeaderPlace best;
  std::pair<std::ptrdiff_t, std::size_t> best_score;
  for (const char delimiter : {',', ';', '\t', '|'}) {
    RowReader reader(content.substr(0, 1 << 20), delimiter);
    for (std::size_t above = 0; above <= max_title_rows; ++above) {
      const std::optional<Record> row = reader.next();
      if (!row) break;
      const std::vector<std::string> names = texts_of(*row);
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

void refuse_repeated_names(const std::string& name, const Record& header) {
  std::set<std::string> seen;
  for (const RecordValue& column : header.values) {
    if (column.text.empty() || seen.insert(column.text).second) continue;
    refuse(name, header.line, fmt::format("the header has the column '{}' twice", column.text));
  }
}

void append_field(std::string& text, const RecordValue& value, char delimiter) {
  const std::string special{delimiter, '\r', '\n'};
  const bool needs_quotes = value.text.find_first_of(special) != std::string::npos || value.text.starts_with('"');
  const bool quoted = value.kind == RecordValue::Kind::Quoted || needs_quotes;
  text += quoted ? '"' + replace_all(value.text, "\"", "\"\"") + '"' : value.text;
}

void append_row(std::string& text, const std::vector<RecordValue>& values, const Dialect& dialect) {
  for (const RecordValue& value : values) {
    if (&value != values.data()) text += dialect.delimiter;
    append_field(text, value, dialect.delimiter);
  }
  text += dialect.newline;
}

}  // namespace

Table read_delimited(const std::string& name, std::string_view content, const std::vector<std::string>& wanted) {
  const HeaderPlace place = find_header(content, wanted);
  Table table{.dialect = {.format = Format::Delimited, .delimiter = place.delimiter}};
  RowReader reader(content, place.delimiter);
  for (std::size_t above = 0; above < place.rows_above; ++above) reader.next();
  if (const std::optional<Record> header = reader.next()) {
    refuse_past_limits(name, header->line, header->values.size(), 0);
    refuse_repeated_names(name, *header);
    table.columns = texts_of(*header);
    table.dialect.preamble = content.substr(0, reader.row_start());
    table.dialect.quoted_header = header->values.front().kind == RecordValue::Kind::Quoted;
  }
  const std::size_t width = table.columns.size();
  while (std::optional<Record> row = reader.next()) {
    std::vector<RecordValue>& values = row->values;
    refuse_past_limits(name, row->line, std::max(values.size(), width), table.records.size() + 1);
    while (values.size() > width && values.back().text.empty()) values.pop_back();
    const bool is_comment = values.size() != width && values.front().text.starts_with('#');
    if (is_comment || (values.front().text == table.columns.front() && texts_of(*row) == table.columns)) continue;
    if (values.size() > width) {
      refuse(name, row->line,
             fmt::format("{}, but the header has {}; quote a value that holds the separator",
                         count_of(values.size(), "field"), width));
    }
    table.records.push_back(std::move(*row));
  }
  if (reader.unclosed_line() != 0) refuse(name, reader.unclosed_line(), "a quote opens in this row and never closes");
  return table;
}

std::string write_delimited(const Table& table) {
  if (table.columns.empty()) return {};
  std::vector<RecordValue> header;
  for (const std::string& column : table.columns) {
    header.push_back({table.dialect.quoted_header ? RecordValue::Kind::Quoted : RecordValue::Kind::Bare, column});
  }
  std::string text;
  append_row(text, header, table.dialect);
  for (const Record& record : table.records) append_row(text, record.values, table.dialect);
  return text;
}

}  // namespace rerunproof::records
