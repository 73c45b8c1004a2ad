#pragma once

#include <vector>

#include "scenarios/records/learn/table.h"
#include "stores/sql_tables.h"

// A SQL table's rows as the records of a JSON Lines file, and back.
namespace rerunproof {

// Throws UsageError if there are too many, or if JSON cannot hold a value.
records::Table records_of(const SqlTable& table);

std::vector<SqlRow> sql_rows_of(const std::vector<records::Record>& records);

}  // namespace rerunproof
