#pragma once

#include "stores/store.h"

namespace rerunproof {

std::unique_ptr<Store> make_sqlite_store(const TargetSpec& spec, const StoreContext& context);

}  // namespace rerunproof
