#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "compare/value.h"

// Files of rows, for every store that has them: folders of parts, Delta tables, a command's saved output.
namespace rerunproof {

// Receives a row with the names of its cells, which in JSON may differ from row to row.
using RecordVisitor = std::function<void(const std::vector<std::string>& names, std::span<const Value> row)>;

// Both readers take plain or compressed UTF-8, with or without a BOM. They throw Unreadable as "shown:line: cause",
// and never quote the data.

// The first row names the columns. The separator is whichever of , ; | and tab is commonest there. Blank lines are no
// rows. A field is read by set_untyped(), whether quoted or not, except that an empty one without quotes is NULL.
void read_csv(const std::filesystem::path& file, const std::string& shown, const RecordVisitor& visit);
// The header's names, read without the rest of the file. None if it has no rows.
std::vector<std::string> csv_columns(const std::filesystem::path& file, const std::string& shown);
// The same, of a file that has none.
std::vector<std::string> csv_header(const std::filesystem::path& file, const std::string& shown);

// JSON Lines, or any other series of objects and of arrays of objects. NaN and Infinity are read as Python writes them.
void read_json(const std::filesystem::path& file, const std::string& shown, const RecordVisitor& visit);

// Whether it starts with { or [.
bool starts_as_json(const std::filesystem::path& file, const std::string& shown);
void read_csv_or_json(const std::filesystem::path& file, const std::string& shown, const RecordVisitor& visit);

// For text that has no type: a number as JSON spells it is a number, true and false are 1 and 0, and the rest is text.
void set_untyped(RowBuffer& row, std::size_t column, std::string_view text);

// Sets a cell from any JSON value, such as a list or a struct. What is not JSON stays text.
void set_json(RowBuffer& row, std::size_t column, std::string_view json);

// The type of a nested value, as far as it says which fields its structs have.
struct Nesting {
  enum class Kind { Plain, Struct, Collection /* A list or a map. */ };

  Kind kind = Kind::Plain;
  std::string name;            // Of a field, as it is stored.
  std::string logical_name;    // What it is compared as, if that differs.
  std::vector<Nesting> inner;  // A struct's fields, or the one type of a collection's values.
};

// As set_json(), where each struct gets just the fields of its type. One that it lacks is null.
void set_json(RowBuffer& row, std::size_t column, std::string_view json, const Nesting& type);

// Streams the records of one or more files. It may be called again.
using RecordSource = std::function<void(const RecordVisitor&)>;

// The names that any record has, sorted. This costs a pass over them.
std::vector<std::string> columns_of(const RecordSource& records);

// Sends each record as a row of these columns. A column that it lacks is NULL, and one not asked for is dropped.
// Of two cells with one name, the later counts.
void send_records(const RecordSource& records, const std::vector<std::string>& columns, RowSink& sink);

}  // namespace rerunproof
