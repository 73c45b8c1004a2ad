#pragma once

#include "stores/store.h"

namespace rerunproof {

// Throws UsageError for an unknown kind.
std::unique_ptr<Store> make_store(const TargetSpec& spec, const StoreContext& context);

std::vector<std::string> store_kinds();

}  // namespace rerunproof
