#pragma once

#include <memory>

#include "scenarios/check.h"

// A config may describe the records of several files or tables. A check is written for one, and these let it see each
// in turn as the config's only one.
namespace rerunproof::records {

// Answers as `oracle`, which must outlive it. Its config has that entry of all_records() as `records`.
std::shared_ptr<const Oracle> seeing_records(const Oracle& oracle, std::size_t entry);

// The plans for all entries as one. Each scenario says which entry it is for.
Planner for_each_records(Planner plan);

template <auto Judge>
Judgement judged_by_its_records(const History& history, const Oracle& oracle) {
  return Judge(history, *seeing_records(oracle, history.scenario.records));
}

template <auto Refine>
void refined_by_its_records(Violation& violation, const History& history, const Oracle& oracle) {
  Refine(violation, history, *seeing_records(oracle, history.scenario.records));
}

}  // namespace rerunproof::records
