#pragma once

#include "servers/postgres/catalog.h"

namespace rerunproof::postgres {

// What a partition has of its own belongs to its parent. An invalid index, which no query uses, counts as none.
Structure read_structure(Connection& connection, const std::map<std::string, Stored>& catalog);

}  // namespace rerunproof::postgres
