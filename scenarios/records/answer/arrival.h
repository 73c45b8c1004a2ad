#pragma once

#include <string>

#include "scenarios/oracle.h"

// Which relations `promises.order` lets depend on the order in which batches arrive.
namespace rerunproof::records {

// Of a relation in either state. A metric does if its query mentions a relation that does.
bool is_by_arrival(const std::string& relation, const State& one, const State& other, const Config& config);

// Throws UsageError if the promise names a relation that the clean run does not leave.
void require_relations_by_arrival(const Oracle& oracle);

}  // namespace rerunproof::records
