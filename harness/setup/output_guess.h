#pragma once

#include "setup/draft.h"
#include "setup/survey.h"

namespace rerunproof {

// Sorts what a run wrote into the draft's targets, scratch and side effects, by names and content. Targets that the
// draft already has stay the only ones. What is left over is noted. The draft may be left with no target.
void guess_outputs(Draft& draft, const Survey& survey);

}  // namespace rerunproof
