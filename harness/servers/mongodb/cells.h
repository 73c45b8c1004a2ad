#pragma once

#include <cstddef>
#include <string>

#include "compare/value.h"
#include "servers/mongodb/document.h"

namespace rerunproof::mongodb {

// An ObjectId becomes its 24 hexadecimal digits.
void set_cell(RowBuffer& row, std::size_t column, const Field& field);

std::string object_id_text(const Field& field);

}  // namespace rerunproof::mongodb
