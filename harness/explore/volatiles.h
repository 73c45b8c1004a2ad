#pragma once

#include <set>
#include <string>
#include <vector>

#include "explore/cached_oracle.h"

namespace rerunproof {

// What `determinism` has found, and how far the other checks can still compare it.
struct Variation {
  Volatiles volatiles;
  std::set<std::string> columns;   // Those of the names that are columns, as against whole relations.
  std::vector<std::string> notes;  // For each check that compares data.
};

// Masks what the violations of `determinism` blame, so that the oracle's two clean runs read the same.
Variation mask_variation(CachedOracle& oracle, const Check& determinism, const std::vector<Violation>& violations);

}  // namespace rerunproof
