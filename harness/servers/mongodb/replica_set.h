#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include <string>

#include "servers/mongodb/content.h"
#include "servers/server.h"
#include "servers/throwaway/server_folder.h"

namespace rerunproof::mongodb {

std::optional<std::filesystem::path> installed_server();

// One worker's mongod, as a replica set of one, which transactions and retryable writes need. It is slow to start, so
// it starts once, and is saved and loaded by its documents. For any thread. Members throw Doubt.
class ReplicaSet {
 public:
  explicit ReplicaSet(ServerOptions options);

  // These start it.
  std::string socket();
  Content content();
  std::string save();
  void load(const std::string& name);
  // While clients are connected. Nothing if it does not come to rest.
  std::optional<std::string> save_running();

  ServerWait wait();
  // Ends every client's operations and cursors, and undoes its open transaction.
  void end_sessions();

 private:
  void start();
  void fill();
  std::string newest_change();
  void catch_up(const std::string& newest);
  std::string keep_content() const;

  std::recursive_mutex mutex_;
  const ServerOptions options_;
  ServerFolder folder_;
  std::optional<Connection> admin_;
  bool is_filled_ = false;
  Content content_;
  std::string seen_;  // The entry of the oplog up to which content_ holds. Empty if all must be read again.
};

}  // namespace rerunproof::mongodb
