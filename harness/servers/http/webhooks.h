#pragma once

#include <memory>

#include "servers/kind.h"

namespace rerunproof::http {

// Answers each request to a URL under `side_effects` with 200 and {}, and adds a line for it to that URL's file among
// the scenario's. Under `init` it does so for any POST.
std::unique_ptr<Endpoint> make_webhooks(const Config& config, const ServerContext& context);

}  // namespace rerunproof::http
