#pragma once

#include <vector>

#include "scenarios/check.h"

// The scenarios of the `model` check.
namespace rerunproof::contract {

// Those that every certification runs, so that no clause depends on luck. Only their values follow the seed,
// and more PlanOptions::cases only add larger ones.
std::vector<Experiment> directed_experiments(const Mapping& mapping, const PlanOptions& options);

// RapidCheck state-machine scenarios: PlanOptions::cases without kills, and half as many with. Keeping them apart
// stops a publisher that is not crash-safe from hiding what it does wrong when left alone.
std::vector<Experiment> machine_experiments(const Mapping& mapping, const PlanOptions& options);

}  // namespace rerunproof::contract
