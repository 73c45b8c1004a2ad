#pragma once

#include "engine/campaign.h"

namespace rerunproof {

struct Shrunk {
  Scenario scenario;
  std::string key;  // Of the violation that it ends in, which need not be the one that it began with.
};

// The smallest variant found, within a cap on runs, that still fails the check; cut off after its failing step.
Shrunk shrink(const Trial& trial, const PlannedCheck& planned, const Experiment& failing, const std::string& key);

}  // namespace rerunproof
