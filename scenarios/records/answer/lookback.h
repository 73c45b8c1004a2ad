#pragma once

#include "scenarios/check.h"

namespace rerunproof::records {

// If the history sent records late, finds out whether lateness alone keeps a record out of the violation's relation,
// and from what lateness on, by bisecting with one run for each guess. If so the violation becomes one of a lookback
// window; otherwise it is left as it is. Fits Check::refine.
void diagnose_lookback(Violation& violation, const History& history, const Oracle& oracle);

}  // namespace rerunproof::records
