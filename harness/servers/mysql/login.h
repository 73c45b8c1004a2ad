#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "servers/endpoint.h"

namespace rerunproof::mysql {

// Every client gets this account, which has no password. A pipeline's own accounts are then only rows to the server.
inline constexpr const char* kClientAccount = "rerunproof";

struct Login {
  std::uint64_t thread = 0;  // The server's number for the connection.
  std::string database;
  bool has_multi_statements = false;
  std::uint32_t status = 0;
};

// What a client hears first. `version` is the server's own, since drivers choose their SQL by it.
std::string greeting(std::string_view version, std::uint64_t thread);
bool is_handshake_response(std::string_view first_bytes);

// Takes any name and password from the client, and logs in to the server with its other wishes. `admit` hears of the
// database first. Throws BadMessage, once it has told the client.
Login log_in(Client& client, wire::Channel& server, const std::function<void(const std::string& database)>& admit);

// The payload of a client's COM_CHANGE_USER for the one account. It sets `database`.
std::string change_of_user(std::string_view payload, std::string& database);

}  // namespace rerunproof::mysql
