#pragma once

#include <map>
#include <string>

#include "servers/postgres/connection.h"
#include "stores/store.h"

namespace rerunproof::postgres {

struct Stored {
  Table table;  // Its definition makes an empty stand-in for it, and no more.
  std::string sql_name;
  std::string select;       // Gives its rows.
  std::string id;           // In pg_class.
  bool is_foreign = false;  // Or some partition of it is.
};

// Tables, materialized views, views and sequences, by name: bare in the schema public, and otherwise schema.name.
// A partition's rows belong to its parent.
std::map<std::string, Stored> read_catalog(Connection& connection);

// Of all else in the database that a pipeline could find: indexes, constraints, defaults, functions and so on.
Digest digest_of_other_objects(Connection& connection);

}  // namespace rerunproof::postgres
