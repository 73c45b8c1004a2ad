#pragma once

#include "compare/value.h"

struct pg_result;

namespace rerunproof::postgres {

// The session settings under which the server prints values as read_cells() expects.
extern const char* const kOutputSettings;

// Turns the first row of a result into canonical cells.
void read_cells(const pg_result* result, RowBuffer& row);

}  // namespace rerunproof::postgres
