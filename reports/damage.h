#pragma once

#include <string>
#include <vector>

#include "model/report.h"

// The relations that a finding covers, and what every format says of them.
namespace rerunproof {

bool has_rows(const RowDiff& diff);

// Its own relation, if it has one, and then the others.
std::vector<RelationDiff> relations_of(const Finding& finding);

// The diffs of the scenario that is shown, the finding's own first.
std::vector<RelationDiff> shown_diffs(const Finding& finding);

// "orders: 100 extra rows (100 duplicates)".
std::string damage_line(const RelationDiff& shown);

// Names the relations that have no diff in the scenario that is shown. Empty if there are none.
std::string unshown_line(const Finding& finding);

}  // namespace rerunproof
