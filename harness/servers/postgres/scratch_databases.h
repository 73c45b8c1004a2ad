#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "model/operation.h"
#include "servers/postgres/connection.h"

namespace rerunproof::postgres {

// The databases that the harness has made on a server. On a given server they go when this does. For any thread.
class ScratchDatabases {
 public:
  // `settings` name a database that is never cloned.
  ScratchDatabases(Settings settings, bool is_throwaway);
  ScratchDatabases(const ScratchDatabases&) = delete;
  ScratchDatabases& operator=(const ScratchDatabases&) = delete;
  ~ScratchDatabases();

  // A name that no database has, for clone().
  std::string new_name();

  // Makes `name` a copy of `source`, in place of whatever it was. Nobody may be connected to `source`. Returns the
  // settings that could not be copied.
  std::map<std::string, std::string> clone(const std::string& source, const std::string& name);

  // Ends every session in one.
  void evict(const std::string& name);

  // What the sessions in one are doing.
  ServerWait wait_in(const std::string& name);

  // False if it had none. A database that has one can be neither cloned nor dropped.
  bool roll_back_prepared_transactions(const std::string& name);

  // Throws Doubt, which names what is left.
  void drop_all();

  // Lends the connection that does all this.
  void ask(const std::function<void(Connection&)>& question);

 private:
  bool roll_back_prepared(Connection& admin, const std::string& name) const;
  void drop(Connection& admin, const std::string& name) const;
  std::string try_to_drop_all();

  const Settings settings_;
  const bool is_throwaway_;
  const std::string prefix_;

  std::mutex mutex_;  // Cloning and dropping wait for checkpoints, which come one at a time anyway.
  Connection admin_;
  unsigned names_given_ = 0;
  std::set<std::string> made_;
  std::string failure_;  // Of drop_all().
};

}  // namespace rerunproof::postgres
