#pragma once

#include "model/config.h"
#include "servers/throwaway/server_folder.h"

namespace rerunproof::mysql {

// Fills the throwaway server's database of the same name from the user's, which it only reads. Throws Doubt.
void copy_database(const ServerOptions& options, const ServerFolder& folder);

}  // namespace rerunproof::mysql
