#pragma once

#include "engine/explore/cached_oracle.h"
#include "setup/draft.h"

namespace rerunproof {

// Adds `promises.order: arrival` for a snapshot or a full refresh, unless it gives the same rows in another order.
void guess_order(Draft& draft, const Oracle& oracle);

// A pipeline that is not told a batch's id may rightly treat other content under a used name as more data, so nothing
// is asked of it. This adds `promises.on_reuse` if it is seen to replace or refuse such content. `config` is the
// oracle's.
void guess_reuse(Draft& draft, Config& config, const Oracle& oracle);

}  // namespace rerunproof
