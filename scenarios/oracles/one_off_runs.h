#pragma once

#include "scenarios/check.h"

// A rebuild, and the new release's first run, may pass through states that are neither old nor new. All that is asked
// of them is that a run which succeeds, in spite of a fault or as its retry, ends as one with no fault does.
namespace rerunproof {

// Whether a fault strikes such a run.
bool strikes_a_one_off_run(const Scenario& scenario);

Judgement judge_one_off_run(const History& history, const Oracle& oracle);

}  // namespace rerunproof
