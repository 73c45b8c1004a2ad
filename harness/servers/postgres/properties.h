#pragma once

#include <map>
#include <string>

#include "servers/postgres/connection.h"

namespace rerunproof::postgres {

// Gives the database `clone` what CREATE DATABASE does not take from the template `source`: its settings, those of
// roles in it, its grants, comment, connection limit and owner. Returns the settings that would hold for this user,
// and that this user may not copy.
std::map<std::string, std::string> copy_properties(Connection& admin, const std::string& source,
                                                   const std::string& clone);

}  // namespace rerunproof::postgres
