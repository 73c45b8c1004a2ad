#pragma once

#include <vector>

#include "scenarios/check.h"
#include "scenarios/contract/warehouse.h"

namespace rerunproof::contract {

// One violation for each of the facts, histories, ledger and watermarks in which the publisher's state is not the
// model's, with its cause, relation and row diff. The caller adds the rule, step and summary.
std::vector<Violation> differences(const Warehouse& model, const State& state, const Oracle& oracle);

}  // namespace rerunproof::contract
