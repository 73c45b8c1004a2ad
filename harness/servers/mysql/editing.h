#pragma once

#include <memory>
#include <vector>

#include "servers/mysql/catalog.h"
#include "servers/mysql/reader.h"
#include "stores/sql_tables.h"

namespace rerunproof::mysql {

// Those of a throwaway server. No foreign key is checked, but MariaDB has no way to hold back a trigger.
std::vector<SqlTable> tables_to_edit(std::shared_ptr<Connection> connection, const Catalog& catalog,
                                     const Naming& naming);

}  // namespace rerunproof::mysql
