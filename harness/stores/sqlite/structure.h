#pragma once

#include "stores/store.h"
#include "support/sqlite.h"

namespace rerunproof::sqlite {

// `tables` are those of list_tables(). Full-text indexes are looked into only if the file may change, as SQLite checks
// one in a write transaction, which is rolled back.
Structure read_structure(const Database& database, const std::vector<Table>& tables, bool may_change);

}  // namespace rerunproof::sqlite
