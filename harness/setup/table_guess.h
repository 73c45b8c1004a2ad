#pragma once

#include "engine/explore/cached_oracle.h"
#include "setup/draft.h"
#include "setup/survey.h"

namespace rerunproof {

// Adds an entry of `records` for each kind of file or table, with `table`, and with `whole` or an unseen `deleted` if a
// generated batch shows that the pipeline goes by them. What it is unsure of or gives up on becomes a note.
// `config` is the oracle's own, and is left with the first entry.
void add_records(Draft& draft, Config& config, const CachedOracle& oracle, const Survey& survey);

}  // namespace rerunproof
