#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "scenarios/check.h"
#include "scenarios/records/learn/profile.h"

// Finds the records again among a target's rows.
namespace rerunproof::records {

using Names = std::vector<std::string>;

// With their values: a volatile column does not count.
bool holds_columns(const Relation& relation, const Names& wanted);

// The stored relations that have all these columns in either state.
Names relations_holding(const Names& wanted, const State& one, const State& other);

// The need of a check that looks only at such relations, if the clean run leaves none.
std::optional<Unmet> needs_relation_holding(const Names& wanted, const Oracle& oracle);

// The columns of a relation that tell how its rows were loaded: the batch, the file, a surrogate id.
Names loading_columns(const Profile& profile, const std::vector<Batch>& batches, const State& state,
                      const std::string& relation, const Oracle& oracle);

// Whether two states agree in the rows of these relations, read as one, that pass `filter`, less the `unseen` columns.
// Floats with no tolerance of their own count to 10 digits, since the order of a sum moves the last ones.
bool agree_in(const State& one, const State& other, const Names& relations, const Names& unseen,
              const RowFilter& filter, const Oracle& oracle);

}  // namespace rerunproof::records
