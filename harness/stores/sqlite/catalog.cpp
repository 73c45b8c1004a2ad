#include "stores/sqlite/catalog.h"

#include <fmt/core.h>

namespace rerunproof::sqlite {
namespace {

std::vector<std::string> names_from(const Database& database, const std::string& sql, const std::string& argument) {
  Statement statement(database, sql);
  sqlite3_bind_text(statement.get(), 1, argument.c_str(), -1, SQLITE_STATIC);
  std::vector<std::string> names;
  while (statement.step()) names.push_back(statement.text(0));
  return names;
}

// False if it needs a module or function that only the pipeline has.
bool can_select(const Database& database, const std::string& what, const std::string& table) {
  try {
    Statement(database, fmt::format("SELECT {} FROM {}", what, quote_name(table))).step();
    return true;
  } catch (const Error& error) {
    if (error.code != SQLITE_ERROR) throw;
    return false;
  }
}

std::vector<std::string> columns_of(const Database& database, const std::string& table) {
  // `hidden` is 1 for a module's own column, and 2 for a generated column that is not stored.
  std::vector<std::string> columns =
      names_from(database, "SELECT name FROM pragma_table_xinfo(?) WHERE hidden <> 1", table);
  for (const std::string& name :
       names_from(database, "SELECT name FROM pragma_table_xinfo(?) WHERE hidden = 2", table)) {
    if (!can_select(database, quote_name(name), table)) std::erase(columns, name);
  }
  return columns;
}

std::vector<std::string> key_of(const Database& database, const std::string& table) {
  std::vector<std::string> key =
      names_from(database, "SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", table);
  if (!key.empty()) return key;
  const std::string unique = "SELECT name FROM pragma_index_list(?) WHERE \"unique\" AND NOT partial ORDER BY seq DESC";
  for (const std::string& index : names_from(database, unique, table)) {
    key = names_from(database, "SELECT name FROM pragma_index_info(?) ORDER BY seqno", index);
    if (std::erase(key, "") == 0) return key;  // An expression has no name.
  }
  return {};
}

}  // namespace

std::vector<Table> list_tables(const Database& database) {
  std::vector<Table> tables;
  Statement listed(database,
                   "SELECT m.name, l.type, m.sql FROM pragma_table_list AS l JOIN sqlite_master AS m USING (name) "
                   "WHERE l.schema = 'main' AND m.type IN ('table', 'view') ORDER BY m.name");
  while (listed.step()) {
    Table& table = tables.emplace_back(Table{.name = listed.text(0), .definition = listed.text(2)});
    const std::string type = listed.text(1);
    if (type == "view") {
      table.kind = Table::Kind::View;
    } else if (type == "virtual" && !can_select(database, "*", table.name)) {
      tables.pop_back();
    } else {
      if (type == "shadow" || table.name.starts_with("sqlite_")) table.kind = Table::Kind::Internal;
      table.columns = columns_of(database, table.name);
      table.key = key_of(database, table.name);
    }
  }
  return tables;
}

Digest schema_digest(const Database& database) {
  DigestBuilder builder;
  Statement objects(database, "SELECT type, name, sql FROM sqlite_master ORDER BY type, name");
  while (objects.step()) builder.add(objects.bytes(0)).add(objects.bytes(1)).add(objects.bytes(2));
  for (const char* pragma : {"PRAGMA user_version", "PRAGMA application_id"})
    builder.add(single_value(database, pragma));
  return builder.add(single_value(database, "PRAGMA journal_mode") == "wal" ? 1U : 0U).finish();
}

std::string single_value(const Database& database, const std::string& sql) {
  Statement statement(database, sql);
  return statement.step() ? statement.text(0) : "";
}

}  // namespace rerunproof::sqlite
