#pragma once

#include <string>
#include <string_view>

#include "servers/postgres/connection.h"

// The server's side of the start of a connection, on a blocking socket.
namespace rerunproof::postgres {

struct Login {
  Settings settings;       // Those of the server, with what the client asks for. Empty for a request to cancel,
  std::string cancel_key;  // which names a session by this.
  std::string database;    // The one that the client asks for.
};

// Throws Doubt, with words for the client, unless it knows the password.
Login receive_login(int client, const Settings& upstream, const std::string& password);

// Tells the client that it is in, and what the server has said of itself.
void welcome(int client, const Connection& server, const std::string& cancel_key);

void send_all(int client, std::string_view bytes);

}  // namespace rerunproof::postgres
