#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scenarios/records/learn/encoding.h"

// One file of records, read so that another can be written in just the same way.
namespace rerunproof::records {

inline constexpr std::size_t max_columns = 2'000;
inline constexpr std::size_t max_values = 5'000'000;
inline constexpr std::size_t max_nesting = 64;

// A value as it was spelt.
struct RecordValue {
  enum class Kind {
    Absent,  // A JSON member that is left out, or the missing end of a short row.
    Null,    // `text` is how a CSV file spells it.
    Quoted,  // A JSON string or a quoted field, without its quotes and escapes.
    Bare,    // An unquoted field, or a JSON number, boolean, array or object.
  };
  Kind kind = Kind::Absent;
  std::string text;

  bool operator==(const RecordValue&) const = default;
  bool is_null() const { return kind == Kind::Absent || kind == Kind::Null || text.empty(); }
};

struct Record {
  std::vector<RecordValue> values;  // One for each column.
  std::size_t line = 0;
};

enum class Format { JsonLines, JsonArray, Delimited };

struct Dialect {
  Format format = Format::JsonLines;
  std::string preamble;  // A byte order mark, and any title rows.
  std::string newline = "\n";
  bool final_newline = true;
  char delimiter = ',';
  bool quoted_header = false;
  bool spaced = true;         // JSON has a space after each comma and colon.
  bool escapes_text = false;  // JSON spells non-ASCII text as \uXXXX.
  Encoding encoding;
};

struct Table {
  Dialect dialect;
  std::vector<std::string> columns;
  std::vector<Record> records;
};

// Nothing if the file is in none of the formats. A delimited file's header is the first row that has all of `wanted`,
// or else the first that is as wide as the table. Throws UsageError with `name`, the line and the cause.
std::optional<Table> read_table(const std::string& name, std::string_view stored,
                                const std::vector<std::string>& wanted);

std::string write_table(const Table& table);

// An exact match, or else one that differs only in case and in what parts its words: "Order Id" is order_id.
std::optional<std::size_t> find_column(const std::vector<std::string>& columns, std::string_view name);

}  // namespace rerunproof::records
