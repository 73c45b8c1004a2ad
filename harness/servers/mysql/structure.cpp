#include "servers/mysql/structure.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"

namespace rerunproof::mysql {
namespace {

// Each of these gives a database, a table, a description and a definition. No name of an index, a constraint or a
// trigger is among them.
constexpr const char* kIndexes = R"(
select min(table_schema), min(table_name),
       concat(case when min(index_name) = 'PRIMARY' then 'primary key' when min(non_unique) = 0 then 'unique key'
              else 'index' end, ' (', group_concat(ifnull(column_name, 'an expression') order by seq_in_index
              separator ', '), ')'),
       group_concat(concat_ws(' ', index_type, sub_part, collation) order by seq_in_index)
from information_schema.statistics where {} group by binary table_schema, binary table_name, binary index_name)";

constexpr const char* kTriggers = R"(
select event_object_schema, event_object_table, concat('trigger on ', lower(event_manipulation)),
       concat(action_timing, action_statement) from information_schema.triggers where {})";

constexpr const char* kViews = R"(
select table_schema, table_name, concat('view ', table_name), view_definition from information_schema.views where {})";

// MySQL's table of this name does not say whose they are.
constexpr const char* kChecks = R"(
select constraint_schema, table_name, 'check constraint', check_clause from information_schema.check_constraints
where {})";
constexpr unsigned kUnknownColumn = 1054;

constexpr const char* kKeyColumns = R"(
select table_schema, table_name, constraint_name, column_name, referenced_table_schema, referenced_table_name,
       referenced_column_name
from information_schema.key_column_usage where {} order by constraint_name <> 'PRIMARY', ordinal_position)";

constexpr const char* kOtherObjects = R"(
select concat_ws(' ', schema_name, default_collation_name) from information_schema.schemata where {}
union all select concat_ws(' ', routine_schema, routine_name, routine_type, routine_definition)
  from information_schema.routines where {})";

constexpr const char* kAccounts = R"(
select concat_ws(' ', user, host, json_value(priv, '$.access')) from mysql.global_priv
union all select concat_ws(' ', grantee, table_schema, privilege_type) from information_schema.schema_privileges
union all select concat_ws(' ', user, host, db, table_name, table_priv) from mysql.tables_priv)";

void read_shape(Connection& connection, const Scope& scope, const Naming& naming, Structure& structure) {
  const auto add = [&](const char* sql, const char* database_column, const char* table_column) {
    for (const TextRow& row :
         connection.run(fmt::format(fmt::runtime(sql), scope.condition(database_column, table_column))))
      structure.shape.push_back({naming.relation({row[0], row[1]}), row[2], digest_of(row[3])});
  };
  add(kIndexes, "table_schema", "table_name");
  add(kTriggers, "event_object_schema", "event_object_table");
  add(kViews, "table_schema", "table_name");
  try {
    add(kChecks, "constraint_schema", "table_name");
  } catch (const SqlError& error) {
    if (error.code != kUnknownColumn) throw;
  }
}

void read_keys(Connection& connection, const Scope& scope, const Naming& naming, Structure& structure) {
  struct Key {
    std::string table;
    std::string target;  // Of a foreign key.
    std::vector<std::string> columns;
  };
  std::map<TextRow, Key> keys;
  for (const TextRow& row : connection.run(fmt::format(kKeyColumns, scope.condition("table_schema", "table_name")))) {
    // The primary key sorts first.
    Key& key = keys[{row[0], row[1], row[2] == "PRIMARY" ? "" : row[2], row[5]}];
    key.table = naming.relation({row[0], row[1]});
    key.columns.push_back(row[3]);
    if (row[5].empty()) continue;
    key.target = naming.relation({row[4], row[5]});
    structure.keys.references.emplace(TableColumn{key.table, row[3]}, TableColumn{key.target, row[6]});
  }
  for (const auto& [name, key] : keys) {
    if (key.target.empty()) {
      structure.keys.unique.emplace(key.table, key.columns);
    } else {
      structure.shape.push_back(
          {key.table, fmt::format("foreign key ({}) to {}", join(key.columns, ", "), key.target)});
    }
  }
}

void read_columns(Connection& connection, const Stored& table, const Naming& naming, Structure& structure) {
  const std::string relation = naming.relation({table.database, table.name});
  for (std::size_t position = 0; position < table.columns.size(); ++position) {
    const Column& column = table.columns[position];
    if (!column.is_nullable) structure.shape.push_back({relation, "NOT NULL constraint (" + column.name + ")"});
    if ((column.is_counter || column.default_value.starts_with("nextval(")) &&
        !connection.run(table.select({"1"}) + " limit 1").empty())
      structure.keys.is_drawn[{relation, column.name}] =
          is_left_out(naming.insertions, table.name, column.name, position);
  }
}

}  // namespace

Structure read_structure(Connection& connection, const Scope& scope, const Catalog& catalog, const Naming& naming) {
  Structure structure;
  if (catalog.empty()) return structure;
  read_shape(connection, scope, naming, structure);
  read_keys(connection, scope, naming, structure);
  for (const auto& [name, table] : catalog) {
    if (table.type == "VIEW" || table.type == "SEQUENCE") continue;
    read_columns(connection, table, naming, structure);
    if (table.type == "SYSTEM VERSIONED")
      structure.unread_tables[naming.relation(name)] =
          "It is system-versioned, and its history is not kept or compared.";
  }
  return structure;
}

Digest digest_of_other_objects(Connection& connection, const Scope& scope, const Catalog& catalog) {
  TextRows rows =
      connection.run(fmt::format(kOtherObjects, scope.condition("schema_name"), scope.condition("routine_schema")));
  if (scope.database.empty()) std::ranges::move(connection.run(kAccounts), std::back_inserter(rows));
  for (const auto& [name, table] : catalog) {
    if (table.type != "VIEW")
      rows.push_back({table.database + connection.run("show create table " + table.sql_name()).at(0).at(1)});
  }
  Digest sum;
  for (const TextRow& row : rows) sum += digest_of(row.front());
  return sum;
}

}  // namespace rerunproof::mysql
