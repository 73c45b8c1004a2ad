#pragma once

#include <functional>
#include <optional>
#include <string>

#include "servers/endpoint.h"
#include "servers/relay/session.h"

namespace rerunproof::postgres {

bool is_startup(std::string_view first_bytes);

// Takes a user and the database that it asks for, and gives the one that it is to get.
using Admission = std::function<std::string(const std::string& user, const std::string& database)>;

// Answers the client's requests for encryption, and passes its startup on to the server at `socket`, which asks for no
// password. Fills in the session's socket and what it has received, and gives the server's process. Nothing if that was
// all, as for a request to cancel. Throws BadMessage.
std::optional<int> start_session(Client& client, const std::string& socket, const Admission& admit,
                                 wire::Session& session);

}  // namespace rerunproof::postgres
