#pragma once

#include "stores/store.h"
#include "support/sqlite.h"

namespace rerunproof::sqlite {

// Reader::query on a database that may be written: stand-ins are made in a transaction that is rolled back.
void run_query(const Database& database, const Query& query, const ResultReceiver& receive);

// Reader::query for a store with no SQL of its own. The tables that the query names are copied to a temporary database.
void query_copies(Reader& reader, const Query& query, const ResultReceiver& receive);

}  // namespace rerunproof::sqlite
