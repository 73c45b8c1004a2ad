#pragma once

#include <string>

#include "engine/exec/route_table.h"

namespace rerunproof {

// As a config would name it. A client that dials localhost tries ::1 first, and the server may be at either address.
std::string name_in_config(const Destination& destination);

// Whole sentences that name a refused address, and the line that would settle it.
std::string describe_refusal(const Destination& destination, const Peer& peer, const Config& config);

}  // namespace rerunproof
