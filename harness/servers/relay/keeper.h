#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "support/files.h"

namespace rerunproof::wire {

struct Account {
  uid_t user = ::geteuid();
  gid_t group = ::getegid();
};

struct ServerRecipe {
  std::string name;      // Of the kind of server, for messages and the folder.
  std::string programs;  // $1 in the scripts. $2 is the folder, which is also the working folder.
  std::string prepare;   // May be empty.
  std::string serve;     // One command, which runs until it gets SIGTERM and then `stop_signal`.
  std::string stop_signal;
  std::vector<std::string> env;
  Account owner;
};

// Keeps a throwaway server in a private folder. Both go with this object, or with the harness, however that ends.
class Keeper {
 public:
  // Throws Doubt.
  explicit Keeper(const ServerRecipe& recipe);
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;
  ~Keeper();

  const std::filesystem::path& folder() const { return folder_; }

  // Calls `probe` until it no longer throws Doubt. Throws Doubt, with the server's output, if that never happens.
  void await_ready(const std::function<void()>& probe);

 private:
  void start(const ServerRecipe& recipe);
  void stop();

  std::string name_;
  std::filesystem::path folder_;
  Descriptor log_;
  Descriptor lifeline_;
  pid_t shell_ = 0;
};

}  // namespace rerunproof::wire
