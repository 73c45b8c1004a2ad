#pragma once

#include <string>
#include <vector>

#include "servers/postgres/connection.h"
#include "stores/sql_tables.h"

namespace rerunproof::postgres {

// Those of one database of a throwaway server, with `prefix` before their names. No trigger fires, and no foreign key
// is checked.
std::vector<SqlTable> tables_to_edit(const Settings& settings, const std::string& prefix);

}  // namespace rerunproof::postgres
