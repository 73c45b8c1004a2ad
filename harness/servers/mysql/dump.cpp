#include "servers/mysql/dump.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "model/digest.h"
#include "model/text.h"
#include "servers/relay/sql_text.h"
#include "support/files.h"

namespace rerunproof::mysql {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kPartSize = 1 << 18;

// The rest are help texts, logs and statistics.
bool is_worth_saving(const Stored& table) {
  return table.engine == "Aria" && !table.name.starts_with("help_") && !table.name.ends_with("_stats");
}

std::map<std::string, std::string> read_settings(Connection& connection) {
  std::map<std::string, std::string> settings;
  for (const TextRow& row : connection.run("show global variables")) settings[row[0]] = row[1];
  return settings;
}

bool is_view_or_trigger(const fs::path& file) {
  if (!is_one_of(file.extension().native(), {".frm", ".TRG", ".TRN"})) return false;
  std::string start(5, '\0');
  std::ifstream(file).read(start.data(), static_cast<std::streamsize>(start.size()));
  return start == "TYPE=";
}

bool is_sequence(const TableDump& table) { return table.definition.find(" SEQUENCE=1") != std::string::npos; }

std::string sql_name_of(const TableName& name) { return Stored{name.first, name.second}.sql_name(); }

template <typename Map>
bool has_entry(const Map& map, const typename Map::value_type& entry) {
  const auto found = map.find(entry.first);
  return found != map.end() && found->second == entry.second;
}

}  // namespace

Dumper::Dumper(Connection& connection, fs::path data, fs::path parts)
    : data_(std::move(data)),
      parts_(std::move(parts)),
      server_tables_(read_catalog(connection, {.database = "mysql"})),
      first_settings_(read_settings(connection)) {
  for (const auto& [name, table] : server_tables_) scope_.server_tables.insert(table.name);
  std::erase_if(server_tables_, [](const auto& entry) { return !is_worth_saving(entry.second); });
}

void Dumper::read_objects(Connection& connection, Dump& dump) const {
  dump.databases.clear();
  for (const TextRow& row :
       connection.run("select schema_name from information_schema.schemata where binary schema_name <> 'mysql' and " +
                      scope_.condition("schema_name")))
    dump.databases[row[0]] = connection.run("show create database " + backquoted(row[0])).at(0).at(1);
  dump.files.clear();
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(data_)) {
    const std::string name = entry.path().lexically_relative(data_);
    const bool is_the_servers = name.starts_with("mysql/") && scope_.server_tables.contains(entry.path().stem());
    if (!is_the_servers && is_view_or_trigger(entry)) dump.files[name] = read_file(entry);
  }
  dump.settings = read_settings(connection);
  std::erase_if(dump.settings, [this](const auto& setting) { return has_entry(first_settings_, setting); });
}

void Dumper::read_tables(Connection& connection, const Catalog& catalog, Dump& dump) const {
  dump.tables.clear();
  for (const auto& [name, table] : server_tables_) dump.tables[name].parts = write_parts(connection, table);
  for (const auto& [name, table] : catalog) {
    if (table.type == "VIEW") continue;
    dump.tables[name].definition = connection.run("show create table " + table.sql_name()).at(0).at(1);
    // Such a table only shows the rows of others.
    if (table.engine != "MRG_MyISAM") dump.tables[name].parts = write_parts(connection, table);
  }
}

std::vector<std::string> Dumper::write_parts(Connection& connection, const Stored& table) const {
  std::vector<std::string> names;
  std::vector<std::string> values;
  std::vector<const char*> prefixes;
  for (const Column& column : table.columns) {
    if (column.is_generated) continue;
    names.push_back(backquoted(column.name));
    values.push_back(column.exact_value());
    // Text keeps its bytes, whatever its character set. These types would take bytes for their packed form.
    const bool is_text = !is_one_of(column.type, {"uuid", "inet4", "inet6"});
    prefixes.push_back(is_text ? "_binary" : "");
    if (is_text && column.type != "float") values.back() = fmt::format("cast({} as binary)", values.back());
  }
  if (values.empty()) values = {"0"};
  const std::string start = fmt::format("insert into {} ({}) values", table.sql_name(), join(names, ","));
  std::vector<std::string> parts;
  std::string statement;
  const auto end_part = [&] {
    if (statement.empty()) return;
    parts.push_back(digest_of(statement).hex());
    if (!fs::exists(parts_ / parts.back())) write_file(parts_ / parts.back(), statement);
    statement.clear();
  };
  connection.stream(table.select(values), nullptr, [&](RowView row) {
    statement += statement.empty() ? start + "(" : ",(";
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (i > 0) statement += ',';
      statement += row[i].data() == nullptr ? "null" : prefixes[i] + literal(row[i]);
    }
    if ((statement += ')').size() > kPartSize) end_part();
  });
  end_part();
  return parts;
}

void Dumper::restore(Connection& connection, Dump current, const Dump& wanted) const {
  if (current == wanted) return;
  connection.run("set foreign_key_checks = 0, check_constraint_checks = 0");
  restore_settings(connection, current, wanted);
  // No trigger may fire while rows are put back.
  for (const auto& [name, content] : current.files) fs::remove(data_ / name);
  if (!current.files.empty()) connection.run("flush tables");

  for (const auto& database : current.databases) {
    if (has_entry(wanted.databases, database)) continue;
    connection.run("drop database " + backquoted(database.first));
    // Its routines and events have gone from the server's own tables too.
    std::erase_if(current.tables, [&](const auto& table) {
      return table.first.first == database.first || server_tables_.contains(table.first);
    });
  }
  for (const auto& table : current.tables) {
    if (!has_entry(wanted.tables, table) && !server_tables_.contains(table.first))
      connection.run("drop table " + sql_name_of(table.first));
  }
  for (const auto& database : wanted.databases) {
    if (!has_entry(current.databases, database)) connection.run(database.second);
  }
  bool has_new_privileges = false;
  // A column's default may name a sequence.
  for (const bool sequences : {true, false}) {
    for (const auto& table : wanted.tables) {
      if (is_sequence(table.second) != sequences || has_entry(current.tables, table)) continue;
      restore_table(connection, table.first, table.second);
      has_new_privileges = has_new_privileges || server_tables_.contains(table.first);
    }
  }
  if (has_new_privileges) connection.run("flush privileges");

  for (const auto& [name, content] : wanted.files) {
    write_file(data_ / name, content);
    fs::permissions(data_ / name, fs::perms::others_read, fs::perm_options::add);  // The server may be another user.
  }
  if (!wanted.files.empty()) connection.run("flush tables");
  connection.run("use mysql");
}

void Dumper::restore_table(Connection& connection, const TableName& name, const TableDump& table) const {
  connection.run("use " + backquoted(name.first));
  connection.run(table.definition.empty() ? "truncate " + sql_name_of(name) : table.definition);
  bool is_in_doubt = false;
  for (const std::string& part : table.parts) {
    connection.run(read_file(parts_ / part));
    is_in_doubt = is_in_doubt || connection.had_warnings();
  }
  if (is_in_doubt && write_parts(connection, read_catalog(connection, {name.first}).at(name)) != table.parts)
    throw Doubt(fmt::format("the rows of {}.{} cannot be put back as they were", name.first, name.second));
}

void Dumper::restore_settings(Connection& connection, const Dump& current, const Dump& wanted) const {
  const auto set = [&](const std::string& name, const std::string& value) {
    const bool is_number = !value.empty() && value.find_first_not_of("0123456789.") == std::string::npos;
    connection.run(fmt::format("set global {} = {}", name, is_number ? value : literal(value)));
  };
  for (const auto& [name, value] : current.settings) {
    if (!wanted.settings.contains(name)) set(name, first_settings_.at(name));
  }
  for (const auto& setting : wanted.settings) {
    if (!has_entry(current.settings, setting)) set(setting.first, setting.second);
  }
}

}  // namespace rerunproof::mysql
