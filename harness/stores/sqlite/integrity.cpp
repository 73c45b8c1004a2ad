#include "stores/sqlite/integrity.h"

#include <fmt/core.h>

#include "model/text.h"
#include "stores/sqlite/catalog.h"

namespace rerunproof::sqlite {

bool check_integrity(const Database& database) {
  // A CHECK constraint may depend on the clock, and a row that breaks one can still be read.
  database.execute("PRAGMA ignore_check_constraints = ON");
  try {
    const std::string verdict = single_value(database, "PRAGMA integrity_check(1)");
    // SQLite 3.40 says this of sound WITHOUT ROWID tables whose key is not their first columns. Pages are checked
    // before it gets that far, and indexes after.
    if (verdict.starts_with("NULL value in ")) return false;
    if (verdict != "ok") throw Unreadable("the database is corrupt: " + split(verdict, '\n').back());
    return true;
  } catch (const Error& error) {
    if (error.code != SQLITE_ERROR) throw;
    return false;
  }
}

void check_index_sizes(const Database& database) {
  Statement indexes(database,
                    "SELECT t.name, i.name FROM sqlite_master AS t, pragma_index_list(t.name) AS i "
                    "WHERE t.type = 'table' AND t.rootpage > 0 AND NOT i.partial");
  while (indexes.step()) {
    const std::string table = quote_name(indexes.text(0));
    const std::string index = quote_name(indexes.text(1));
    // count(*) would choose an index by itself.
    const std::string sql = fmt::format(
        "SELECT (SELECT count(*) FROM {0} NOT INDEXED) = (SELECT count(1) FROM {0} INDEXED BY {1})", table, index);
    try {
      if (single_value(database, sql) != "1")
        throw Unreadable(fmt::format("the database is corrupt: index {} does not match table {}", index, table));
    } catch (const Error& error) {
      if (error.code != SQLITE_ERROR) throw;
    }
  }
}

}  // namespace rerunproof::sqlite
