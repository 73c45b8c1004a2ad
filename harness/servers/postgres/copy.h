#pragma once

#include <string>

#include "model/config.h"
#include "servers/postgres/connection.h"
#include "servers/throwaway/server_folder.h"

namespace rerunproof::postgres {

// The settings with which a connection string logs in, with its user and database spelt out. Throws Doubt.
Settings resolved_login(const std::string& dsn);

// Copies the roles and the one database that `options` name into a new cluster, and gives that database's name. The
// user's server is only read. Throws Doubt.
std::string copy_database(const ServerOptions& options, const ServerFolder& folder, const Settings& throwaway);

}  // namespace rerunproof::postgres
