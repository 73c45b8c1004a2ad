#pragma once

#include "scenarios/records/learn/profile.h"

namespace rerunproof::records {

// Works out what generated records must keep true of each column: all of ColumnProfile but its spelling, and
// the profile's whole_partitions, sparsest and free_text. In doubt a column is left alone, which can cost a finding but
// raises no false alarm. `firsts` gives, for each record, the first one with its key.
void assign_roles(Profile& profile, const std::vector<const SampleRecord*>& firsts);

}  // namespace rerunproof::records
