#pragma once

#include <functional>
#include <set>
#include <string>
#include <utility>

#include "model/report.h"
#include "scenarios/check.h"

namespace rerunproof {

// Equal for the violations that are one finding.
std::string finding_key(const Violation& violation);

// Empty for a cause that says only what was seen.
std::string usual_fix(Cause cause);

// Whether the cause says only how the rows of one relation differ.
bool is_told_by_rows(Cause cause);

// Each is a relation and the name of a cause.
using RelationCauses = std::set<std::pair<std::string, std::string>>;

// Every relation that a violation is about.
RelationCauses relations_in(const Violation& violation);

// Which kind of rerun goes wrong. Neither, if the violation is not about a rerun's result.
struct Reruns {
  bool after_first_run = false;   // The batch's first run died.
  bool after_publishing = false;  // An earlier run had finished the batch.
};

Reruns reruns_in(const Violation& violation, const Scenario& scenario);

using Differ = std::function<RowDiff(const Violation&)>;

// Everything about a finding but where its case is saved and how many scenarios share it.
Finding finding_from(const Violation& violation, const History& history, const Differ& diff_of);

}  // namespace rerunproof
