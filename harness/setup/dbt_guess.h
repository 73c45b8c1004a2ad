#pragma once

#include <optional>

#include "engine/explore/cached_oracle.h"
#include "setup/dbt_manifest.h"
#include "setup/draft.h"

namespace rerunproof {

// Sets `promises`, `expect` from the project's tests, and `rebuild` if it has an incremental model.
void guess_dbt_checks(Draft& draft, const DbtManifest& manifest);

// A kill while DuckDB creates its file fails every retry, which says nothing of a project whose warehouse exists. So
// this draft's `setup` ends by creating the file. Nothing if the command is not dbt on DuckDB.
std::optional<Draft> with_warehouse_created(Draft draft, const DbtManifest& manifest);

// Takes out, with a note, those of them that could only give false alarms. The oracle runs the draft's config.
void keep_dbt_checks_that_work(Draft& draft, const CachedOracle& oracle);

}  // namespace rerunproof
