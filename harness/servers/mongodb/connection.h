#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/error.h"
#include "servers/mongodb/document.h"

struct _mongoc_client_t;

namespace rerunproof::mongodb {

// The name by which the server knows the harness's own connections.
inline constexpr const char* kApplication = "rerunproof-harness";

// These throw UsageError, which never quotes the connection string.
std::vector<std::string> addresses_in(const std::string& dsn);
std::string database_in(const std::string& dsn);  // Empty if it names none.

// The harness's own connection to a server, made when it is first used. For one thread at a time. Members throw Doubt.
class Connection {
 public:
  explicit Connection(const std::string& dsn);

  // Gives the reply. An error of a single write counts too.
  std::string run(const std::string& database, const Builder& command);
  // For a command that answers with a cursor.
  void each(const std::string& database, const Builder& command, const std::function<void(std::string_view)>& visit);
  std::vector<std::string> all(const std::string& database, const Builder& command);

 private:
  std::shared_ptr<_mongoc_client_t> client_;
};

}  // namespace rerunproof::mongodb
