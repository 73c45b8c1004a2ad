#pragma once

#include "engine/explore/cached_oracle.h"

namespace rerunproof {

struct Shrunk {
  Scenario scenario;
  std::string key;  // Of the violation that it ends in, which need not be the one that it began with.
};

// The smallest variant found, within a cap on runs, that still fails the check; cut off after its failing step.
Shrunk shrink(const CachedOracle& oracle, const Check& check, const Experiment& failing, const std::string& key,
              bool is_light);

}  // namespace rerunproof
