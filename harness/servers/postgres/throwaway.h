#pragma once

#include <filesystem>
#include <optional>

#include "servers/postgres/connection.h"
#include "servers/relay/keeper.h"

namespace rerunproof::postgres {

// The folder that holds initdb and postgres: the one on the PATH, or else the newest where distributions put them.
std::optional<std::filesystem::path> installed_server();

// A new cluster that never syncs, reached through a socket in a private folder. It stops and is removed with this
// object, or with the harness, however that ends. Under root it runs as the user postgres, or else nobody.
class ThrowawayServer {
 public:
  // Throws Doubt.
  ThrowawayServer();

  // For a superuser, with no database named.
  Settings settings() const;
  const std::filesystem::path& folder() const { return keeper_.folder(); }

 private:
  wire::Keeper keeper_;
};

}  // namespace rerunproof::postgres
