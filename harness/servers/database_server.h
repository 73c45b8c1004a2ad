#pragma once

#include <memory>

#include "servers/kind.h"

namespace rerunproof {

// A throwaway database behind the relay. Its Store::server() is never null.
std::unique_ptr<Store> make_throwaway_store(const ServerKind& kind, const ServerSpec& spec,
                                            const ServerContext& context);

// A database of the user's, as `checksum` and `diff` read it.
std::unique_ptr<Store> make_live_store(const ServerKind& kind, const std::string& dsn);

}  // namespace rerunproof
