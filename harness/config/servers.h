#pragma once

#include <string>

#include "config/field.h"

namespace rerunproof {

// A database server as a target or a source has it: `throwaway`, a connection string, or a mapping. Gives its location.
std::string read_server(const Field& field, ServerOptions& options);

}  // namespace rerunproof
