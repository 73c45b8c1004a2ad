#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>

#include "model/blind_spot.h"
#include "servers/postgres/connection.h"
#include "servers/postgres/reach.h"
#include "servers/postgres/statement.h"

namespace rerunproof::postgres {

// Roles, databases, tablespaces, replication slots, subscriptions and settings, each with a text that changes when it
// does. Scratch databases are left out.
using SharedObjects = std::map<std::string, std::string>;
SharedObjects read_shared_objects(Connection& connection);

// Where a statement is to run.
struct Backend {
  std::string database;
  bool is_confined = false;  // It sees the scenario's files in place of the real ones.
};

// Decides what a pipeline may do beyond its scratch database, and keeps the blind spots that remain. For any thread.
class Guard {
 public:
  Guard(bool is_throwaway, KnownObjects known, SharedObjects shared);

  // Throws Doubt to refuse. True if the statement uses what all workers share, so that they must take turns.
  bool inspect(const Statement& statement, std::string_view sql, const Backend& backend);

  // Names each object that is no longer as it was.
  void compare(const SharedObjects& shared);
  // From now on, this is how they were.
  void accept(SharedObjects shared);

  void note_prepared_transaction();
  void note_lost_setting(const std::string& name);
  // The server sent something in the middle of this call, where the harness cannot stop it.
  void note_missed_point(const std::string& label);

  std::set<BlindSpot> blind_spots() const;

 private:
  void note(const std::string& name, const std::string& reason);
  [[noreturn]] void refuse(const Statement& statement, const std::string& why);

  const bool is_throwaway_;
  const KnownObjects known_;

  mutable std::mutex mutex_;
  SharedObjects shared_;
  std::set<std::string> changed_;
  std::set<BlindSpot> spots_;
  bool procedures_commit_;
};

}  // namespace rerunproof::postgres
