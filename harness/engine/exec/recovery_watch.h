#pragma once

#include <map>
#include <set>
#include <string>

#include "engine/exec/invocation.h"
#include "engine/exec/layout.h"
#include "model/footprint.h"
#include "support/guarded.h"

namespace rerunproof {

// Tells whether a run left a crashed store to recover in its usual way, which is to lock the database and only then
// to look at its journal. Only such a run does the same at every point that recovers to the same rows.
// Needs Watch::locks, and Watch::reads unless UsualRetries spares it.
class RecoveryWatch {
 public:
  explicit RecoveryWatch(const Layout& layout) : layout_(layout) {}

  void before(const Operation& operation);
  void after(const Operation& operation);

  // What the run did otherwise; empty if nothing.
  std::string departure() const;

  // The journal, if the run's first connection rolled a SQLite database back and removed that. From then on the run
  // is as it would be in a world at rest. A connection that only reads cannot roll back, and fails instead.
  std::string rolled_back() const { return rollback_ == Rollback::Done ? journal_ : ""; }

  // The store, if the first that the run did with any was to open it once and lock it. Where reads are not watched,
  // that open was for writing.
  std::string first_connection() const { return connection_ == Connection::Locked ? first_store_ : ""; }

 private:
  enum class Connection { Awaited, Opened, Locked, Missed };
  enum class Rollback { Awaited, Opened, Writing, Done, Missed };

  void depart(const char* how, const std::string& path);
  void follow_connection(const Operation& operation);
  void follow_rollback(const Operation& operation, FileRole role);

  const Layout& layout_;
  std::set<std::string> locked_;                      // Stores.
  std::set<std::pair<int, std::string>> not_locked_;  // A process, and a store that it has opened and not yet locked.
  std::string departure_;
  Connection connection_ = Connection::Awaited;
  std::string first_store_;
  Rollback rollback_ = Rollback::Awaited;
  std::string journal_;
};

// Spares most retries on SQLite a stop at each read. Until a run connects to a database, it cannot tell what that
// holds, so one watched retry shows how all start that find the same files. Once SQLite has dealt with a rollback
// journal, the database is as it was committed, and may be read in any way. Safe to share between threads.
class UsualRetries {
 public:
  bool spares(const World& world, const Invocation& invocation, const Layout& layout) const;

  // Throws RunAgain if the retry was not watched, and turns out to start with a connection that only reads.
  void learn(const World& world, const Invocation& invocation, const Layout& layout, const RecoveryWatch& watch,
             const Footprint* footprint);

 private:
  Guarded<std::map<Digest, std::string>> journals_;  // By command and files. Empty if the start is not the usual one.
};

}  // namespace rerunproof
