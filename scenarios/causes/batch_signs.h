#pragma once

#include "scenarios/causes/evidence.h"

// What the records of the batch that went wrong have in common with the rows that differ.
namespace rerunproof {

// The rows have gained NULLs, and the batch's records do not all have the same fields.
bool is_padded_with_nulls(const Evidence& evidence);

// Each missing row has a version, and comes in its batch after a record that has none.
bool is_lost_after_null_versions(const Evidence& evidence);

// The column in which every missing row has a time of one day, when no stored row is later than that day's midnight.
// Empty if there is none.
std::string column_cut_at_midnight(const Evidence& evidence);

}  // namespace rerunproof
