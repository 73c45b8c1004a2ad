#pragma once

#include "servers/mysql/reader.h"

namespace rerunproof::mysql {

Structure read_structure(Connection& connection, const Scope& scope, const Catalog& catalog, const Naming& naming);

// Definitions, counters, routines and accounts, without the times at which they were made.
Digest digest_of_other_objects(Connection& connection, const Scope& scope, const Catalog& catalog);

}  // namespace rerunproof::mysql
