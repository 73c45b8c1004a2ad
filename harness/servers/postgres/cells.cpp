#include "servers/postgres/cells.h"

#include <libpq-fe.h>

#include <charconv>
#include <memory>

#include "stores/formats/row_file.h"

namespace rerunproof::postgres {
namespace {

// The object ids of built-in types never change.
enum Type : Oid {
  kBool = 16,
  kBytea = 17,
  kInt8 = 20,
  kInt2 = 21,
  kInt4 = 23,
  kOid = 26,
  kJson = 114,
  kFloat4 = 700,
  kFloat8 = 701,
  kTimestamp = 1114,
  kTimestampTz = 1184,
  kNumeric = 1700,
  kJsonb = 3802,
};

template <typename Number>
Number parsed(std::string_view text) {
  Number number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// From "2026-03-01 08:28:00.25+00". Infinities and years BC stay as they are printed.
std::string canonical_timestamp(std::string text) {
  const std::size_t space = text.find(' ');
  if (space == std::string::npos || text.ends_with("BC")) return text;
  text[space] = 'T';
  return text.substr(0, text.find('+')) + "Z";
}

void set_blob(RowBuffer& row, std::size_t column, const char* escaped) {
  std::size_t size = 0;
  const std::unique_ptr<unsigned char, void (*)(void*)> bytes(
      PQunescapeBytea(reinterpret_cast<const unsigned char*>(escaped), &size), PQfreemem);
  if (!bytes) throw std::bad_alloc();
  row.set(column, blob_value({reinterpret_cast<const char*>(bytes.get()), size}));
}

void set_cell(RowBuffer& row, std::size_t column, Oid type, std::string_view text) {
  switch (type) {
    case kBool:
      return row.set(column, integer_value(text == "t" ? 1 : 0));
    case kInt2:
    case kInt4:
    case kInt8:
    case kOid:
      return row.set(column, integer_value(parsed<std::int64_t>(text)));
    case kFloat4:
      return row.set(column, float_value(parsed<float>(text)));
    case kNumeric:
      if (text != "NaN" && !text.ends_with("Infinity")) return row.set_number(column, text);
      [[fallthrough]];
    case kFloat8:
      return row.set(column, real_value(parsed<double>(text)));
    case kBytea:
      return set_blob(row, column, text.data());
    case kTimestamp:
    case kTimestampTz:
      return row.set(column, text_value(canonical_timestamp(std::string(text))));
    case kJson:
    case kJsonb:
      return set_json(row, column, text);
    default:
      return row.set(column, text_value(text));
  }
}

}  // namespace

const char* const kOutputSettings =
    "set client_encoding = 'UTF8'; set timezone = 'UTC'; set datestyle = 'ISO'; set intervalstyle = 'postgres'; "
    "set extra_float_digits = 3; set bytea_output = 'hex';";

void read_cells(const PGresult* result, RowBuffer& row) {
  row.clear();
  for (int column = 0; column < PQnfields(result); ++column) {
    if (PQgetisnull(result, 0, column) != 0) continue;
    const std::string_view text(PQgetvalue(result, 0, column), PQgetlength(result, 0, column));
    set_cell(row, column, PQftype(result, column), text);
  }
}

}  // namespace rerunproof::postgres
