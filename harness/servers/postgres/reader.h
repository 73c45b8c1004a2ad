#pragma once

#include <memory>

#include "servers/postgres/connection.h"
#include "stores/store.h"

namespace rerunproof::postgres {

// Reads in one transaction, which is never committed. Under Access::Untouched the server itself forbids any write.
std::unique_ptr<Reader> read_database(const Settings& settings, Access access);

}  // namespace rerunproof::postgres
