#pragma once

#include <memory>

#include "servers/server.h"

namespace rerunproof::http {

// The user's own stand-in for an API, behind a proxy. It is started afresh for each command, so that all of its state
// is in the scenario's files. `timeout` is how long it may take to listen.
std::unique_ptr<Endpoint> make_source(const SourceSpec& spec, const ServerContext& context, Duration timeout);

}  // namespace rerunproof::http
