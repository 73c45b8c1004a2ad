#pragma once

#include <memory>
#include <vector>

#include "engine/explore/search.h"

namespace rerunproof {

// A history that passed, and that its check wants to follow up.
struct Lead {
  const Trial* trial;
  SelectedPoint at;
  std::shared_ptr<const History> history;
  Digest view;  // Of its last step.
};

// The other ways to go on from the faults of one check's leads.
std::vector<Trial> follow_ups_of(std::vector<Lead> leads, const Config& config, const PlanOptions& options);

}  // namespace rerunproof
