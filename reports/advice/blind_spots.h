#pragma once

#include <string>
#include <vector>

#include "model/report.h"
#include "reports/render/document.h"

// What every format says of blind spots. The text is raw: a format makes it safe.
namespace rerunproof {

// For a format's first screen: the first few that the config does not accept, and the line that would accept them.
Section blind_spot_section(const Report& report);

// For "Not tested": the accepted ones, and those for which the notice has no room.
std::vector<Remark> remaining_blind_spots(const Report& report);

// "2 blind spots (a, b)", of those that are not accepted. Empty if there are none.
std::string blind_spot_phrase(const Report& report);

}  // namespace rerunproof
