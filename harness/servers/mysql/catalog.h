#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "servers/mysql/connection.h"

namespace rerunproof::mysql {

// The part of a server that is read.
struct Scope {
  std::string database;                 // If none, all but the server's own,
  std::set<std::string> server_tables;  // and the database `mysql` but for these.

  // For a table of information_schema that has these columns.
  std::string condition(const std::string& database_column, const std::string& table_column = "") const;
};

struct Column {
  std::string name;
  std::string type;  // As in "varchar".
  std::string declaration;
  std::string default_value;
  bool is_nullable = false;
  bool is_counter = false;
  bool is_generated = false;

  // A FLOAT is printed with only six digits.
  std::string exact_value() const { return backquoted(name) + (type == "float" ? " + 0e0" : ""); }
};

struct Stored {
  std::string database;
  std::string name;
  std::string type;  // BASE TABLE, SYSTEM VERSIONED, SEQUENCE or VIEW.
  std::string engine;
  std::vector<Column> columns;

  std::string sql_name() const { return backquoted(database) + "." + backquoted(name); }
  // In the order in which its rows are stored, which an index that has all the columns would not keep.
  std::string select(const std::vector<std::string>& values) const;
};

using TableName = std::pair<std::string, std::string>;  // A database, and a table in it.
using Catalog = std::map<TableName, Stored>;

Catalog read_catalog(Connection& connection, const Scope& scope);

}  // namespace rerunproof::mysql
