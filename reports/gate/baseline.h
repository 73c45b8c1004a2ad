#pragma once

#include <string>

#include "model/report.h"

namespace rerunproof {

// Says of each finding whether it is new, worse, known, fixed or untried. Names the lost checks, what the config
// now lets pass, and the moved metrics.
// `baseline` is a whole run, not a shard, and `file` is where it was read from.
Comparison compare_with_baseline(const Report& report, const Report& baseline, const std::string& file);

// For a finding of a run that is still going. If the baseline does not know it now, it will not know it in the end.
// Row counts are not compared, since another scenario may yet become the finding's example.
bool is_known_so_far(const std::string& check, const Finding& finding, const Report& baseline);

}  // namespace rerunproof
