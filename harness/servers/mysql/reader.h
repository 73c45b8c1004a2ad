#pragma once

#include <memory>
#include <set>
#include <string>

#include "servers/mysql/catalog.h"
#include "servers/mysql/insertions.h"
#include "stores/store.h"

namespace rerunproof::mysql {

// What the harness has learnt from a server's clients, and reads its tables by.
struct Naming {
  std::string main_database;  // Its tables go by their bare names.
  std::set<Insertion> insertions;

  std::string relation(const TableName& table) const;
  bool operator==(const Naming&) const = default;
};

// All the databases of a server that has no client. `settings` stands for those that have been changed.
std::unique_ptr<Reader> read_throwaway(std::shared_ptr<Connection> connection, Scope scope, Catalog catalog,
                                       Naming naming, Digest settings);

// One database of the user's, as of one moment.
std::unique_ptr<Reader> read_live(const std::string& dsn);

}  // namespace rerunproof::mysql
