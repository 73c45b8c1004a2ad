#pragma once

#include "scenarios/check.h"

namespace rerunproof {

// Holds the history of a second clean run against the first, and names the columns that differ and the likely cause.
Judgement judge_variation(const History& history, const Oracle& oracle);

}  // namespace rerunproof
