#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct csv_parser;

// The syntax of CSV, TSV and their relatives. Which row is the header, and what a field means, is for the caller.
namespace rerunproof::formats {

inline constexpr std::string_view kCsvSeparators = ",;\t|";

struct CsvField {
  std::string text;  // Without its quotes and escapes.
  bool is_quoted = false;

  bool operator==(const CsvField&) const = default;
};

struct CsvRow {
  std::vector<CsvField> fields;  // Never empty.
  std::size_t line = 0;          // Where it starts, from 1. LF, CR and CRLF each end a line.
  std::size_t offset = 0;        // Where it starts, in bytes.

  bool is_blank() const;  // Whether every field is white space.
};

// Gives the text up to and including the next CR or LF, which stays valid until the next call. Empty at the end.
using LineSource = std::function<std::string_view()>;
LineSource lines_of(std::string_view text);

// Spaces are kept, an empty line is no row, and a stray quote is text, as for most readers.
class CsvReader {
 public:
  // A row with more than `most_fields` is cut short just past that many.
  CsvReader(LineSource lines, char separator, std::size_t most_fields = std::numeric_limits<std::size_t>::max());

  // Moves on to the next row, and reads no line beyond it. False at the end.
  bool next();
  CsvRow& row() { return row_; }

  // Whether the text ended inside quotes, which opened in row().
  bool is_unclosed() const { return is_unclosed_; }

 private:
  void feed_line(std::string_view line);
  void feed(std::string_view piece);
  void add_field(std::string_view text);

  LineSource lines_;
  char separator_;
  std::size_t most_fields_;
  std::unique_ptr<csv_parser, void (*)(csv_parser*)> parser_;
  CsvRow row_;
  std::size_t line_ = 1;
  std::size_t offset_ = 0;
  bool follows_cr_ = false;
  bool in_row_ = false;
  bool in_field_ = false;
  bool in_quoted_field_ = false;
  bool is_unclosed_ = false;
};

// One row, without its line end. A field is also quoted if it could not be read back otherwise.
std::string csv_text(const std::vector<CsvField>& fields, char separator);

}  // namespace rerunproof::formats
