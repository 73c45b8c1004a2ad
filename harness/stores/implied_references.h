#pragma once

#include <string>

#include "stores/store.h"

namespace rerunproof {

// Warehouses seldom declare foreign keys. Whether a column of `child` refers to the surrogate of `parent` all the same:
// it is named after it, as customer_id is after customers.id, and its values are that column's and no other's there.
bool implies_reference(Reader& reader, const Table& child, const std::string& column, const Table& parent,
                       const std::string& surrogate);

}  // namespace rerunproof
