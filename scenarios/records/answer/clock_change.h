#pragma once

#include <vector>

#include "scenarios/check.h"

// The part of `clock` that sends batches for the nights on which the clocks change.
namespace rerunproof::records {

// Each has the same records a week later for its reference. None if no batches can be generated.
std::vector<Experiment> clock_change_experiments(const Oracle& oracle, const PlanOptions& options);

// A relation that has one row for each new key of an ordinary night must have that on this night too.
Judgement judge_clock_change(const History& history, const Oracle& oracle);

}  // namespace rerunproof::records
