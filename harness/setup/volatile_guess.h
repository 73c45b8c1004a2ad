#pragma once

#include "engine/explore/cached_oracle.h"
#include "setup/draft.h"

namespace rerunproof {

// Runs the batches a second time, lists each column that follows the clock or is a generated id as volatile, and
// tolerates each that only rounds differently. Whatever else varies is noted, and left to fail `determinism`.
// Throws FailedRun if the second run fails, or if nothing would be left to compare.
// Gives the oracle with those columns masked.
std::shared_ptr<const CachedOracle> guess_volatiles(Draft& draft, const CachedOracle& oracle);

// Sends the batches in reverse, and lists as a surrogate each key that then numbers the same rows another way, as
// SQLite's INTEGER PRIMARY KEY does when the pipeline leaves it out.
void guess_row_numbers(Draft& draft, const CachedOracle& oracle);

}  // namespace rerunproof
