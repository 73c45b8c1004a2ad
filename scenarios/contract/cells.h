#pragma once

#include "model/contract.h"
#include "model/state.h"

namespace rerunproof::contract {

// Stores differ in how they type and spell a number, a time or a truth value. Text must come back exactly, and so
// does whatever is no value of the type.
Cell canonical(Cell cell, Type type);

// Of two canonical versions, integers or instants. NULL is older than any.
bool is_older(const Cell& one, const Cell& other);

}  // namespace rerunproof::contract
