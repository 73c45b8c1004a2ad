#pragma once

#include <string>

#include "engine/exec/route_table.h"
#include "engine/exec/run_notes.h"

namespace rerunproof {

// As a config would name it. A client that dials localhost tries ::1 first, and the server may be at either address.
std::string name_in_config(const Destination& destination);

Refusal refusal_of(const Destination& destination, const Peer& peer, const Config& config);

}  // namespace rerunproof
