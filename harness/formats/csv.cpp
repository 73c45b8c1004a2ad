#include "formats/csv.h"

#include <csv.h>

#include <algorithm>
#include <new>
#include <utility>

#include "model/text.h"

namespace rerunproof::formats {
namespace {

bool ends_a_line(char byte) { return byte == '\n' || byte == '\r'; }

void destroy(csv_parser* parser) {
  csv_free(parser);
  delete parser;
}

}  // namespace

bool CsvRow::is_blank() const {
  return std::ranges::all_of(fields, [](const CsvField& field) { return trim(field.text).empty(); });
}

LineSource lines_of(std::string_view text) {
  return [text]() mutable {
    const auto length = static_cast<std::size_t>(std::ranges::find_if(text, ends_a_line) - text.begin());
    const std::string_view line = text.substr(0, length + 1);
    text.remove_prefix(line.size());
    return line;
  };
}

CsvReader::CsvReader(LineSource lines, char separator, std::size_t most_fields)
    : lines_(std::move(lines)), separator_(separator), most_fields_(most_fields), parser_(new csv_parser{}, destroy) {
  csv_init(parser_.get(), 0);
  csv_set_delim(parser_.get(), static_cast<unsigned char>(separator));
  csv_set_space_func(parser_.get(), [](unsigned char) { return 0; });
  csv_set_blk_size(parser_.get(), 1U << 16U);
}

bool CsvReader::next() {
  for (std::string_view line = lines_(); !line.empty(); line = lines_()) {
    if (!in_row_ && !ends_a_line(line.front())) {
      row_.fields.clear();
      row_.line = line_;
      row_.offset = offset_;
      in_row_ = true;
    }
    offset_ += line.size();
    if (line != "\n" || !follows_cr_) ++line_;
    follows_cr_ = line.back() == '\r';
    if (!in_row_) continue;
    feed_line(line);
    if (!in_row_) return true;
  }
  if (!in_row_ || is_unclosed_) return false;
  feed("\n");
  is_unclosed_ = in_row_;
  return !is_unclosed_;
}

// libcsv does not say which fields had quotes, so up to the line's last quote it is fed a field at a time.
void CsvReader::feed_line(std::string_view line) {
  std::size_t start = 0;
  for (std::size_t quote = line.find('"'); quote != std::string_view::npos;) {
    const std::size_t end = std::min(line.find(separator_, start), line.size() - 1) + 1;
    if (!std::exchange(in_field_, true)) in_quoted_field_ = quote == start;
    feed(line.substr(start, end - start));
    start = end;
    if (quote < start) quote = line.find('"', start);
  }
  if (start < line.size()) feed(line.substr(start));
}

void CsvReader::feed(std::string_view piece) {
  const auto on_field = [](void* text, std::size_t size, void* self) {
    static_cast<CsvReader*>(self)->add_field({static_cast<const char*>(text), size});
  };
  const auto on_row = [](int /*terminator*/, void* self) { static_cast<CsvReader*>(self)->in_row_ = false; };
  if (csv_parse(parser_.get(), piece.data(), piece.size(), on_field, on_row, this) != piece.size())
    throw std::bad_alloc();
}

void CsvReader::add_field(std::string_view text) {
  if (row_.fields.size() <= most_fields_) row_.fields.push_back({std::string(text), in_quoted_field_});
  in_field_ = in_quoted_field_ = false;
}

std::string csv_text(const std::vector<CsvField>& fields, char separator) {
  const std::string special{separator, '\r', '\n'};
  std::string text;
  for (const CsvField& field : fields) {
    if (&field != fields.data()) text += separator;
    const bool needs_quotes = field.text.find_first_of(special) != std::string::npos || field.text.starts_with('"');
    text += field.is_quoted || needs_quotes ? '"' + replace_all(field.text, "\"", "\"\"") + '"' : field.text;
  }
  return text;
}

}  // namespace rerunproof::formats
