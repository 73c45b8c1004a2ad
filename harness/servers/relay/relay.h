#pragma once

#include <functional>

#include "servers/relay/gate.h"
#include "servers/relay/session.h"

namespace rerunproof::wire {

struct RelayRules {
  // Asked before each message is passed on, with the point there, if any. Once it says other than Pass, nothing more is
  // passed on in either direction.
  std::function<Passage(const std::optional<WirePoint>&)> passage;
  std::function<bool()> is_watched;  // Whether anybody listens for points.
  std::function<void()> lacks_table;
};

// Passes messages both ways. When the client has gone, the server gets what was let through, and then the end of the
// stream. Returns once the server has closed its end, and then throws BadMessage if that is why the connection ended.
void relay(Channel& client, Session& session, const RelayRules& rules);

}  // namespace rerunproof::wire
