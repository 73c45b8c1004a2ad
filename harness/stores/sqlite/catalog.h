#pragma once

#include <vector>

#include "stores/store.h"
#include "support/sqlite.h"

namespace rerunproof::sqlite {

// The tables and views, by name. A virtual table is read through its module, and the tables that back it are Internal.
// If this SQLite lacks the module, those tables are compared in its place.
std::vector<Table> list_tables(const Database& database);

// Every schema object, user_version, application_id, and whether the database is in WAL mode.
Digest schema_digest(const Database& database);

// The first row of the first column of a statement's result.
std::string single_value(const Database& database, const std::string& sql);

}  // namespace rerunproof::sqlite
