#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "servers/throwaway/shell.h"

namespace rerunproof {

// The program on the PATH, or else in the first of these folders that has it. With links resolved.
std::optional<std::filesystem::path> find_program(const std::string& name,
                                                  const std::vector<std::string>& folders = {});

// A private folder for one throwaway server, and the programs that run in it. They go with this object, or with the
// harness, however that ends. Under root they run as the user nobody. For one thread at a time.
class ServerFolder {
 public:
  struct Rules {
    std::string name;      // Of the kind of server, for messages.
    std::string programs;  // $1 in the scripts. $2 is the folder, which is also their working folder.
    std::vector<std::string> env = {};
    std::vector<std::string> writable = {};  // Beside the folder. The kernel refuses any other write, if it can.
    bool may_connect = false;                // If not, the server's connect() fails, unless it is traced.
    bool needs_an_ordinary_user = false;     // It refuses to run as root.
  };

  // Throws Doubt.
  explicit ServerFolder(Rules rules);
  ServerFolder(const ServerFolder&) = delete;
  ServerFolder& operator=(const ServerFolder&) = delete;
  ~ServerFolder();

  const std::filesystem::path& path() const { return path_; }

  // Runs a script to its end, under those rules, except that it may connect. Throws Doubt, with its output.
  void run(const std::string& script) const;
  // The same as the user, with the user's environment and `env`, and under no rules: for copying a real server.
  void run_as_user(const std::string& script, const std::vector<std::string>& env) const;

  // Starts one command, and calls `probe` until that no longer throws Doubt. Throws Doubt, with the server's output, if
  // that never happens. `abort_signal`, such as "KILL", ends it at once.
  void start(const std::string& command, const std::string& abort_signal, const std::function<void()>& probe);
  bool is_running() const { return server_.has_value(); }
  // Sends the signal, or else the one that ends it at once, and waits for its end.
  void stop(const std::string& signal = "");

  // Keeps the content of the folder `data` in here until every ServerFolder has gone, and gives a name by which any of
  // them can load it. Only the blocks that differ are read and written. The server must be stopped for a load.
  std::string save();
  void load(const std::string& name);

 private:
  struct Data;

  Shell::Setting setting(bool may_connect) const;

  Rules rules_;
  Account owner_;
  std::filesystem::path path_;
  std::optional<Shell> cleaner_;
  std::optional<Shell> server_;
  std::unique_ptr<Data> data_;
};

}  // namespace rerunproof
