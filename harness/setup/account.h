#pragma once

#include <string>
#include <vector>

#include "setup/draft.h"
#include "setup/survey.h"

namespace rerunproof {

// Fills in the draft's account of what the pipeline read, wrote and connected to, and of the checks that cannot run.
void give_account(Draft& draft, const Survey& survey, const RunNotes& notes);

// The first few, and how many more there are.
std::string some_of(std::vector<std::string> names);

}  // namespace rerunproof
