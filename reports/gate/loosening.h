#pragma once

#include <string>
#include <vector>

#include "model/report.h"

namespace rerunproof {

// The ways in which a run's config lets pass what its baseline's did not. Each is a clause: "`ignore` now has orders".
struct Loosening {
  std::vector<std::string> comparisons;  // Less is compared, so a known finding may only be hidden.
  std::vector<std::string> excuses;      // Waivers and accepted blind spots.
};

Loosening loosening_since(const Report& baseline, const Report& report);

// Whether two runs mean one thing by these names, of which either may hold a timestamp or a * in its place.
bool is_same_name(const std::string& one, const std::string& other);

}  // namespace rerunproof
