#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "servers/postgres/connection.h"
#include "servers/postgres/file_sharing.h"
#include "servers/postgres/guard.h"
#include "servers/postgres/scratch_databases.h"
#include "servers/postgres/statement.h"
#include "servers/postgres/throwaway.h"

namespace rerunproof::postgres {

// The server behind a target. Shared by all workers, each of which is known by its scratch database.
class Cluster {
 public:
  // `location` is "throwaway" or a DSN. Throws Doubt if the server cannot be used.
  // `source` is empty for a target. Each source has a throwaway cluster of its own.
  static std::shared_ptr<Cluster> at(const std::string& location, const std::string& source);

  explicit Cluster(const std::string& location);

  bool is_throwaway() const { return throwaway_.has_value(); }
  std::string folder() const { return throwaway_ ? throwaway_->folder().string() : ""; }
  ScratchDatabases& databases() { return *databases_; }
  Guard& guard() { return *guard_; }

  Settings settings_for(const std::string& database) const { return with_database(settings_, database); }

  // The name of the user's database that was cloned. A throwaway cluster has none.
  const std::optional<std::string>& original() const { return original_; }

  // A database that stays as the target was at the start.
  const std::string& origin() const { return origin_; }

  // Copies a database that has no session, and returns the copy's name. Nobody may ever connect to the copy.
  std::string save(const std::string& database);

  // Refuses a statement by throwing Doubt. One that uses what the whole cluster shares, such as the name of a role or
  // of a prepared transaction, first waits until no other worker's run has done so, or until `run_is_over`.
  void inspect(const Statement& statement, std::string_view sql, const Backend& backend,
               const std::atomic<bool>& run_is_over);
  // Once a run's sessions have ended: undoes or notes what it has left beside the database's content.
  void end_run(const std::string& database);
  // Lets other workers go on, after a run that may not have come to end_run().
  void end_turn(const std::string& database);
  // What `setup` has changed in a throwaway cluster is the same for every scenario.
  void accept_setup();

  // Everything in a throwaway cluster came through inspect(); a given database may have any default or trigger.
  bool may_use_own_clock() const { return !throwaway_ || clock_mentioned_; }

 private:
  void start_throwaway();
  void adopt_given_server(const std::string& dsn);
  void make_up_for(const std::map<std::string, std::string>& lost_settings);
  SharedObjects shared_objects();

  std::optional<ThrowawayServer> throwaway_;
  Settings settings_;
  std::optional<ScratchDatabases> databases_;
  std::optional<Guard> guard_;
  FileSharing saved_files_;
  std::optional<std::string> original_;
  std::string origin_;
  std::atomic<bool> clock_mentioned_ = false;

  std::mutex turn_mutex_;
  std::condition_variable turn_ended_;
  std::string turn_;  // Whose it is, if anybody's.
};

}  // namespace rerunproof::postgres
