#pragma once

#include <cstdint>
#include <vector>

#include "engine/explore/scenario_runner.h"

namespace rerunproof {

// For each step, how many operations like that of its fault's point the command makes: the same effect, on a file of
// the same shape. It is 0 for a step with no point, or whose points were not recorded.
std::vector<std::uint64_t> like_point_counts(const Trace& trace);

// Another library or machine may do the same work in more calls or fewer, and then a point's number means another
// place. Gives the scenario with its faults at the few points that are nearest to the same share of the work, best
// first. Empty if the counts are as they were.
std::vector<Scenario> with_moved_points(const Trace& trace, const std::vector<std::uint64_t>& counts_before);

}  // namespace rerunproof
