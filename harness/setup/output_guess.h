#pragma once

#include "scenarios/oracle.h"
#include "setup/draft.h"
#include "setup/survey.h"

namespace rerunproof {

// Sorts what a run wrote into the draft's scratch, side effects and, if it `takes_targets`, targets. What is left over
// is noted. The draft may be left with no target.
void guess_outputs(Draft& draft, const Survey& survey, bool takes_targets);

// As load.log and load.log.1 are.
bool is_named_like_a_log(const std::string& path);

// The `files` targets that hold the last batch alone, beside a database that holds them all. They would fail every
// check that changes the order of batches.
std::vector<TargetSpec> files_of_the_last_batch(const Oracle& oracle);

}  // namespace rerunproof
