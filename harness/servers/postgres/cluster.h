#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "servers/kind.h"
#include "servers/postgres/connection.h"
#include "servers/throwaway/server_folder.h"

namespace rerunproof::postgres {

// The harness's own superuser, and the database that a command gets if it names none.
inline constexpr const char* kOwnName = "rerunproof";

// The program `initdb`, beside `postgres`: the one on the PATH, or else the newest where distributions put them.
std::optional<std::filesystem::path> installed_server();

// A whole PostgreSQL that never syncs, reached through a socket in a private folder. Its roles, databases, slots and
// settings are saved and loaded together. For any thread.
class Cluster {
 public:
  Cluster(ServerOptions options, const ServerContext& context);

  const std::filesystem::path& folder() const { return folder_.path(); }
  std::string socket() const { return folder() / ".s.PGSQL.5432"; }
  Settings settings_for(const std::string& database) const;

  // These start it if need be, and throw Doubt.
  TextRows ask(const std::string& sql);
  // Makes the role and the database if they are missing. Gives the database's true name.
  std::string admit(const std::string& user, std::string database);
  // The one whose tables go by their bare names comes first. Empty if it has been dropped.
  std::vector<std::string> databases();

  // False if there was none. A prepared transaction's locks would keep out the reader.
  bool roll_back_prepared();

  std::string save();
  // While it is in use: what it would recover to. Nothing if that differs from what it has committed.
  std::optional<std::string> save_running();
  void load(const std::string& name);

 private:
  Connection& admin();
  void create();
  void start();
  void stop(const std::string& signal);
  std::string main_database() const;
  bool has_database(const std::string& name);
  bool may_become_main(const std::string& name);
  bool has_unlogged_tables() const;
  std::string log_position();

  const ServerOptions options_;
  std::recursive_mutex mutex_;
  ServerFolder folder_;
  std::optional<Connection> admin_;
  bool has_content_ = false;
  std::string saved_;     // What it was last saved as or loaded from,
  std::string saved_at_;  // and where its log stood then.
};

}  // namespace rerunproof::postgres
