#pragma once

#include <string>
#include <vector>

#include "setup/dbt_manifest.h"
#include "setup/source_columns.h"

namespace rerunproof {

// `table` is named as its relation is.
bool is_dbt_source(const DbtManifest& manifest, const std::string& table);

// Drafts that start without what dbt builds: first with these source tables cut into batches, and then with them whole.
std::vector<Draft> with_dbt_sources(Draft draft, const DbtManifest& manifest, const std::vector<SourceTable>& all);

}  // namespace rerunproof
