#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "servers/postgres/connection.h"

// What SQL may do beyond the content of its database, as far as its text tells. The bodies of DO blocks and functions
// count, and so do the strings in a body that uses EXECUTE.
namespace rerunproof::postgres {

enum class Reach {
  ChangesCluster,  // Roles, other databases, replication slots or the server's settings.
  LeavesCluster,   // Makes a tablespace or a subscription, a part of which lies elsewhere.
  WritesFile,      // On the server's machine. So may any program that it starts.
  ReadsFile,
  UsesOtherServer,
  ChangesOtherServer,
  EndsSessions,
  UsesPreparedTransactions,
  CommitsInBody,
};
using Reaches = std::set<Reach>;

// What the server had at the start. Names are as SQL text may have them: with their schema, and without.
struct KnownObjects {
  using ByName = std::map<std::string, Reaches>;

  ByName used;     // Views and foreign tables.
  ByName changed;  // Foreign tables, and tables with triggers.
  ByName called;   // Functions and procedures.
  std::set<std::string> roles;
};

KnownObjects read_known_objects(Connection& database);

// `own_database` is the one that the SQL runs in.
Reaches reach_of(std::string_view sql, const std::string& own_database, const KnownObjects& known);

}  // namespace rerunproof::postgres
