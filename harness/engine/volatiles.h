#pragma once

#include <set>
#include <string>
#include <vector>

#include "engine/trial.h"

namespace rerunproof {

// What `determinism` has found, and how far the other checks can still compare it.
struct Variation {
  Volatiles volatiles;
  std::set<std::string> columns;   // Those of the names that are columns, as against whole relations.
  std::vector<std::string> notes;  // For each check that compares data.
};

// Masks what the violations of `determinism` blame, so that the trial's two clean runs read the same.
Variation mask_variation(Trial& trial, const Check& determinism, const std::vector<Violation>& violations);

}  // namespace rerunproof
