#pragma once

#include "engine/explore/cached_oracle.h"
#include "setup/draft.h"

namespace rerunproof {

// Takes out of the draft's `scratch` what a rerun reads. Such a log is a ledger, and must be struck like any other
// state, unless the run does the same work with it as without. The oracle runs the draft's config.
void keep_only_true_scratch(Draft& draft, const CachedOracle& oracle);

}  // namespace rerunproof
