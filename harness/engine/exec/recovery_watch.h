#pragma once

#include <set>
#include <string>

#include "engine/exec/layout.h"

namespace rerunproof {

// Tells whether a run left a crashed store to recover in its usual way, which is to lock the database and only then
// to look at its journal. Only such a run does the same at every point that recovers to the same rows.
// Needs Watch::locks and Watch::reads.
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

 private:
  enum class Rollback { Awaited, Opened, Writing, Done, Missed };

  void depart(const char* how, const std::string& path);
  void follow_rollback(const Operation& operation, FileRole role);

  const Layout& layout_;
  std::set<std::string> locked_;                      // Stores.
  std::set<std::pair<int, std::string>> not_locked_;  // A process, and a store that it has opened and not yet locked.
  std::string departure_;
  Rollback rollback_ = Rollback::Awaited;
  std::string journal_;
};

}  // namespace rerunproof
