#pragma once

#include <cstddef>
#include <vector>

#include "scenarios/check.h"

// Which work comes first. Order decides how soon a flaw is found, and what a budget or quick depth leaves out.
namespace rerunproof {

// The checks take turns in the order of these numbers.
std::size_t rank_of(const Check& check);

// The places of a check's experiments: its most telling one, then one of each other kind, then a second of each.
std::vector<std::size_t> playing_order(const Check& check, const std::vector<Experiment>& experiments,
                                       const Scenario& clean);

// How many steps follow those that the scenario has in common with the clean run, which is roughly its cost in runs.
std::size_t steps_beyond(const Scenario& clean, const Scenario& scenario);

}  // namespace rerunproof
