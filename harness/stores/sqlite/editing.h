#pragma once

#include <vector>

#include "stores/sql_tables.h"
#include "support/sqlite.h"

namespace rerunproof::sqlite {

// No trigger fires, and no foreign key is checked.
std::vector<SqlTable> tables_to_edit(Database database);

}  // namespace rerunproof::sqlite
