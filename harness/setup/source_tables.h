#pragma once

#include <string>
#include <vector>

#include "scenarios/oracle.h"
#include "setup/draft.h"
#include "setup/survey.h"

namespace rerunproof {

// For a draft that has its targets and no batches: drafts that cut the tables which the pipeline reads into batches,
// and that start without its earlier results. The likeliest comes first, and there is none if it reads no table.
// dbt's manifest says which tables those are. Any other pipeline is run again with each table emptied in turn.
std::vector<Draft> with_source_tables(const Draft& draft, const Survey& survey,
                                      const std::vector<std::string>& uncopied);

// Whether the relation is one of the cut tables themselves, and no table of the same name in another database.
bool is_a_cut_table(const std::string& relation, const Config& config);

// Adds to `ignore` each column of the results that holds a load column under another name. The oracle runs the draft.
void ignore_copies_of_load_columns(Draft& draft, const Oracle& oracle);

}  // namespace rerunproof
