#pragma once

#include <functional>
#include <vector>

#include "scenarios/check.h"

namespace rerunproof {

// Clean runs of the samples followed by generated batches, each changed by `adapt`. They are the batches that `rebatch`
// tries, so their runs are shared. None if nothing can be generated.
std::vector<Experiment> generated_runs(const Oracle& oracle, const PlanOptions& options,
                                       const std::function<void(Scenario&)>& adapt);

// Whether the step failed only to refuse a generated batch with no records, as a pipeline may.
bool refused_an_empty_batch(const History& history, std::size_t step, const Oracle& oracle);

}  // namespace rerunproof
