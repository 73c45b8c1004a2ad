#pragma once

#include <string_view>

#include "compare/value.h"

struct st_mysql_field;

namespace rerunproof::mysql {

enum class CellType { Number, Float, Double, Bits, Timestamp, Json, Blob, Text };

CellType cell_type(const st_mysql_field& field);

// From the text that the server prints in UTC.
void set_cell(RowBuffer& row, std::size_t column, CellType type, std::string_view text);

}  // namespace rerunproof::mysql
