#pragma once

#include "support/sqlite.h"

// Damage that a scan of the tables does not meet. Both throw Unreadable.
namespace rerunproof::sqlite {

// SQLite's own check of every page and index entry. It costs several scans.
// False if it cannot finish, as when an index needs a function or collation that only the pipeline has.
bool check_integrity(const Database& database);

// That each index has one entry for each row. It costs a fraction of a scan.
void check_index_sizes(const Database& database);

}  // namespace rerunproof::sqlite
