#pragma once

#include <memory>

#include "stores/store.h"

namespace rerunproof::postgres {

// A scratch database that is saved and restored as a target's is, on a cluster of its own.
std::unique_ptr<Store> make_source(const SourceSpec& spec, const ServerContext& context);

}  // namespace rerunproof::postgres
