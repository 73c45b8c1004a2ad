#pragma once

#include "model/config.h"

namespace rerunproof {

// Whether it starts dbt itself, and no script around it.
bool is_dbt(const Command& command);

// For a config whose folder may be a dbt project. A copy of a database gets its rows too, since the sources are there.
// With no target named, throws UsageError if the project's profile is for a warehouse that nothing can stand in for.
void prepare_for_dbt(Config& config);

}  // namespace rerunproof
