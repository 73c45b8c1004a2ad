#pragma once

#include <atomic>
#include <functional>
#include <string>

#include "servers/endpoint.h"
#include "servers/postgres/connection.h"
#include "servers/postgres/statement.h"

namespace rerunproof::postgres {

struct RelayRules {
  Inspector inspect;
  // Asked before each message is passed on, with the name of the point there, if any. Once it says other than Pass,
  // nothing more is passed on in either direction.
  std::function<Passage(const std::string& point)> passage;
  const std::atomic<bool>& abandoned;  // Ends the wait for the server.

  // A server that finds its client gone abandons a call where it sends something, so the first such moment in each of
  // the call's transactions is a point. This says whether to stop the server's process there,
  std::function<bool()> stops_backend;
  // this is for asking it which transaction that process is in,
  Settings onlooker;
  // and this gets the label of a call that had such a moment, and was not stopped.
  std::function<void(const std::string& label)> missed;
};

// Passes messages both ways, over the socket and any TLS session that libpq has set up. When the client has gone, the
// server gets what was let through, and then the end of the stream. Returns once the server has closed its end.
void relay(int client, const Connection& server, const RelayRules& rules);

}  // namespace rerunproof::postgres
