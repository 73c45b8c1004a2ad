#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>

#include "support/files.h"
#include "targets/postgres/connection.h"

namespace rerunproof::postgres {

// The folder that holds initdb and postgres: the one on the PATH, or else the newest where distributions put them.
std::optional<std::filesystem::path> installed_server();

// A new cluster that never syncs, reached through a socket in a private folder. It stops and is removed with this
// object, or with the harness, however that ends. Under root it runs as the user postgres, or else nobody.
class ThrowawayServer {
 public:
  // Throws Doubt.
  ThrowawayServer();
  ThrowawayServer(const ThrowawayServer&) = delete;
  ThrowawayServer& operator=(const ThrowawayServer&) = delete;
  ~ThrowawayServer();

  // For a superuser, with no database named.
  Settings settings() const;
  const std::filesystem::path& folder() const { return folder_; }

 private:
  void start(const std::filesystem::path& programs);
  void await_ready(const Descriptor& log);
  void stop();

  std::filesystem::path folder_;
  Descriptor lifeline_;
  pid_t keeper_ = 0;
};

}  // namespace rerunproof::postgres
