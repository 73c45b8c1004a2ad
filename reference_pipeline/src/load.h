#pragma once

#include <cstdint>

#include "database.h"
#include "manifest.h"
#include "options.h"

// From files to facts. Call these in this order, inside a Transaction.
namespace reference {

// Streams the listed files, and no others, into temporary tables. Returns the number of records.
std::int64_t stage(Database& database, const Path& attempt, const Manifest& manifest);

// Adds each staged version that the history lacks.
void append_history(Database& database, const Dataset& dataset);

// Leaves the newest version of each key in the facts. The strategies differ in the rows that they rewrite, never in
// the result. A dataset without partitions is always merged.
void update_facts(Database& database, const Dataset& dataset, const Options& options);

// Makes all the facts anew from the history.
void rebuild_facts(Database& database, const Dataset& dataset);

}  // namespace reference
