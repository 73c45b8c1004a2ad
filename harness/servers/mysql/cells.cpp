#include "servers/mysql/cells.h"

#include <mysql.h>

#include <charconv>

#include "stores/formats/row_file.h"

namespace rerunproof::mysql {
namespace {

constexpr unsigned kBinaryCharset = 63;

// To MariaDB, JSON is text with a constraint.
bool is_json(const MYSQL_FIELD& field) {
  MARIADB_CONST_STRING format = {};
  mariadb_field_attr(&format, &field, MARIADB_FIELD_ATTR_FORMAT_NAME);
  return field.type == MYSQL_TYPE_JSON || std::string_view(format.str, format.length) == "json";
}

double double_in(std::string_view text) {
  double number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// From "2026-03-01 08:28:00.250000".
std::string canonical_timestamp(std::string text) {
  if (text.find('.') != std::string::npos) text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  if (const std::size_t space = text.find(' '); space != std::string::npos) text[space] = 'T';
  return text + 'Z';
}

std::string number_in_bits(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const char byte : bytes) number = number << 8 | static_cast<unsigned char>(byte);
  return std::to_string(number);
}

}  // namespace

CellType cell_type(const MYSQL_FIELD& field) {
  if (is_json(field)) return CellType::Json;
  switch (field.type) {
    case MYSQL_TYPE_FLOAT:
      return CellType::Float;
    case MYSQL_TYPE_DOUBLE:
      return CellType::Double;
    case MYSQL_TYPE_BIT:
      return CellType::Bits;
    case MYSQL_TYPE_TIMESTAMP:
    case MYSQL_TYPE_DATETIME:
      return CellType::Timestamp;
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_TIME:
      return CellType::Text;
    default:
      return IS_NUM(field.type)                  ? CellType::Number
             : field.charsetnr == kBinaryCharset ? CellType::Blob
                                                 : CellType::Text;
  }
}

void set_cell(RowBuffer& row, std::size_t column, CellType type, std::string_view text) {
  switch (type) {
    case CellType::Number:
      while (text.size() > 1 && text[0] == '0' && text[1] != '.') text.remove_prefix(1);  // ZEROFILL
      return row.set_number(column, text);
    case CellType::Float:
      return row.set(column, float_value(static_cast<float>(double_in(text))));
    case CellType::Double:
      return row.set(column, real_value(double_in(text)));
    case CellType::Bits:
      return row.set_number(column, number_in_bits(text));
    case CellType::Timestamp:
      return row.set(column, text_value(canonical_timestamp(std::string(text))));
    case CellType::Json:
      return set_json(row, column, text);
    case CellType::Blob:
      return row.set(column, blob_value(text));
    case CellType::Text:
      return row.set(column, text_value(text));
  }
}

}  // namespace rerunproof::mysql
