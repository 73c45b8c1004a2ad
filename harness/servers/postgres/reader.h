#pragma once

#include <memory>

#include "servers/postgres/connection.h"
#include "stores/store.h"

namespace rerunproof::postgres {

// A connection that is set up for read_database().
std::shared_ptr<Connection> connect_for_reading(const Settings& settings);

// Reads in one transaction, which is never committed. Under Access::Untouched the server itself forbids any write.
std::unique_ptr<Reader> read_database(std::shared_ptr<Connection> connection, Access access);

}  // namespace rerunproof::postgres
