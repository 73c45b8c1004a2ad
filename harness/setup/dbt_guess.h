#pragma once

#include "explore/cached_oracle.h"
#include "setup/dbt_manifest.h"
#include "setup/draft.h"

namespace rerunproof {

// Sets `expect` from the project's tests, and `rebuild` if it has an incremental model.
void guess_dbt_checks(Draft& draft, const DbtManifest& manifest);

// Takes out, with a note, those of them that could only give false alarms. The oracle runs the draft's config.
void keep_dbt_checks_that_work(Draft& draft, const CachedOracle& oracle);

}  // namespace rerunproof
