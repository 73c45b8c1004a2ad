#pragma once

#include "stores/duckdb/session.h"
#include "stores/store.h"

namespace rerunproof::duckdb {

// Bare in the schema main, and otherwise schema.name.
std::string relation_name(const std::string& schema, const std::string& name);

// `tables` are the database's tables and views. Throws Error.
Structure read_structure(Session& session, const std::vector<Table>& tables);

}  // namespace rerunproof::duckdb
