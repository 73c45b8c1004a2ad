#include "servers/mysql/catalog.h"

#include <fmt/core.h>

#include "model/text.h"

namespace rerunproof::mysql {

// Names are compared as bytes, since information_schema would ignore their case.
std::string Scope::condition(const std::string& database_column, const std::string& table_column) const {
  if (!database.empty()) return fmt::format("{0} = {1} and binary {0} = {1}", database_column, literal(database));
  const std::string outside =
      fmt::format("binary {} not in ('information_schema', 'performance_schema')", database_column);
  if (table_column.empty() || server_tables.empty()) return outside;
  std::vector<std::string> names;
  for (const std::string& name : server_tables) names.push_back(literal(name));
  return fmt::format("{} and (binary {} <> 'mysql' or binary {} not in ({}))", outside, database_column, table_column,
                     join(names, ", "));
}

std::string Stored::select(const std::vector<std::string>& values) const {
  return fmt::format("select {} from {} use index ()", join(values, ", "), sql_name());
}

Catalog read_catalog(Connection& connection, const Scope& scope) {
  const std::string condition = scope.condition("table_schema", "table_name");
  Catalog catalog;
  for (const TextRow& row :
       connection.run("select table_schema, table_name, table_type, engine from information_schema.tables "
                      "where table_type <> 'TEMPORARY' and " +
                      condition))
    catalog[{row[0], row[1]}] = {row[0], row[1], row[2], row[3]};
  for (const TextRow& row : connection.run(
           "select table_schema, table_name, column_name, data_type, column_type, column_default, is_nullable, "
           "extra like '%auto_increment%', generation_expression <> '' from information_schema.columns where " +
           condition + " order by ordinal_position")) {
    if (const auto table = catalog.find({row[0], row[1]}); table != catalog.end())
      table->second.columns.push_back({row[2], row[3], row[4], row[5], row[6] == "YES", row[7] == "1", row[8] == "1"});
  }
  return catalog;
}

}  // namespace rerunproof::mysql
