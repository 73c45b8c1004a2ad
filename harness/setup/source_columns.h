#pragma once

#include <set>
#include <string>
#include <vector>

#include "scenarios/records/learn/table.h"
#include "setup/draft.h"

// Which column each source table is best cut by.
namespace rerunproof {

struct SourceTable {
  std::string name;
  records::Table rows;
  std::string declared;              // The column that the project says tells when a row came.
  std::set<std::string> filtered;    // In lower case: the names that the pipeline picks new rows by.
  std::vector<std::string> results;  // The relations that are made from it. Empty if any may be.
};

// In lower case, the names that stand before a > or a BETWEEN in SQL or in a program.
std::set<std::string> names_with_a_lower_bound(const std::string& text);

// As _loaded_at, _fivetran_synced and load_no are, but not load_kg or arrival_time.
bool is_named_like_a_load(const std::string& column, bool holds_times);

// Whether `child` has a column for the key of `parent`, by their names.
bool refers_to(const SourceTable& child, const SourceTable& parent);

// Sets `cut`, but for its database, with notes and any promise that follows. False if no table can be cut.
bool guess_cut(Draft& draft, const std::vector<SourceTable>& tables);

// The same by times alone, with a batch for each of the last three periods, and a clock that stands in that period.
bool guess_cut_by_period(Draft& draft, const std::vector<SourceTable>& tables, const std::string& period);

}  // namespace rerunproof
