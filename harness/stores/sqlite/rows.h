#pragma once

#include <string>
#include <vector>

#include "compare/value.h"
#include "stores/store.h"
#include "support/sqlite.h"

namespace rerunproof::sqlite {

// Runs a statement to its end. Throws Cancelled if the user interrupts.
void send_rows(Statement& statement, RowSink& sink);

// The same for the rows of a table that meet a condition, in the order in which they are stored.
void send_table(const Database& database, const Table& table, const std::string& condition, RowSink& sink);

// "a", "b"
std::string name_list(const std::vector<std::string>& names);

}  // namespace rerunproof::sqlite
