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

 private:
  void depart(const char* how, const std::string& path);

  const Layout& layout_;
  std::set<std::string> locked_;                      // Stores.
  std::set<std::pair<int, std::string>> not_locked_;  // A process, and a store that it has opened and not yet locked.
  std::string departure_;
};

}  // namespace rerunproof
