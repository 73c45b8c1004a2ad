#pragma once

#include <vector>

#include "scenarios/records/generate/source.h"

// Several batches reach the source before any of them runs, as they do while a scheduler is down.
namespace rerunproof::records {

// The samples pile up before the first run, and generated batches after the samples. Empty without `deliver`.
std::vector<Experiment> pile_ups(const Source& source, const Oracle& oracle);

bool is_pile_up(const Scenario& scenario);

// The run must succeed and leave the data as complete as when the batches come one by one. Failing that, a run for each
// of them must.
Judgement judge_pile_up(const History& history, const Oracle& oracle);

}  // namespace rerunproof::records
