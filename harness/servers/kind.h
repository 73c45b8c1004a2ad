#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "servers/relay/session.h"
#include "servers/server.h"
#include "stores/store.h"

// What a kind of server implements. Routes, TLS, the relay, points, faults, `doctor` and `init` are built on top, once.
// To add one, write its record and list it in kinds.cpp.
namespace rerunproof {

// One server of a config.
struct ServerSpec {
  std::string source;  // Its name, if it is a source.
  ServerOptions options;
  Command command;  // For a source that the user's own program serves.
  // On 127.0.0.1, for the variables that tell a command where it is. Nothing listens there: the route table knows it.
  unsigned port = 0;

  std::string address() const { return "127.0.0.1:" + std::to_string(port); }
};

// One worker's throwaway server. It starts when it is first needed, and fills itself from ServerOptions::copy unless
// something was loaded before that. Its serve() is not called.
class Database : public Server {
 public:
  virtual std::string dsn() const = 0;

  // Lets the client in, whoever it claims to be, and connects to the server for it. From any thread. Nothing if no
  // more is to be said. Throws BadMessage, once it has told the client.
  virtual std::optional<wire::Session> log_in(Client& client) = 0;

  // All its databases, between runs.
  virtual std::unique_ptr<Reader> read() = 0;
  // For one that takes SQL, between runs.
  virtual TableEditor* editor() { return nullptr; }
};

struct ServerKind {
  std::string name;  // As a config has it.
  std::string noun;

  // How a connection to one is known: by its address, or else by the client's first bytes, after any TLS.
  std::vector<unsigned> ports = {};
  std::vector<std::string> sockets = {};  // In which * matches any text.
  bool (*recognises)(std::string_view first_bytes) = nullptr;
  std::string greeting = {};  // If the server speaks first: any that a client would answer.

  // Its program, if it needs one, and the command that installs that.
  std::optional<std::filesystem::path> (*find)() = nullptr;
  std::string remedy = {};
  std::string schema_command = {};  // For --setup: it runs the SQL of {file} in {database}.
  bool is_mostly_a_source = false;  // So `init` makes it a target only where there is no other.

  // A database has these. The last two take a connection string of the user's, and throw UsageError, which never quotes
  // it. One gives each host:port or socket in it, and the other reads that server without changing it.
  std::unique_ptr<Database> (*make_database)(const ServerSpec&, const ServerContext&) = nullptr;
  std::vector<std::string> (*addresses_in)(const std::string& dsn) = nullptr;
  std::unique_ptr<Reader> (*read_live)(const std::string& dsn) = nullptr;

  // One whose content lies in the scenario's files has this instead.
  std::unique_ptr<Endpoint> (*make_endpoint)(const ServerSpec&, const Config&, const ServerContext&) = nullptr;
};

const std::vector<const ServerKind*>& all_server_kinds();

// Null if there is no such kind.
const ServerKind* find_server_kind(std::string_view name);

// Its program. Throws Doubt, which says how to get it.
std::filesystem::path require_program(const ServerKind& kind);

}  // namespace rerunproof
