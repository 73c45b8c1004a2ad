#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/explore/cached_oracle.h"

namespace rerunproof {

// Looks for files whose removal lets a retry reach the clean data. Whoever follows that advice does not know where the
// run died, so it must hold after a kill at every point, even where a plain retry would have done.
class CleanUpFinder {
 public:
  struct Lead {
    const CachedOracle& oracle;
    const CachedOracle& real;  // Strikes real faults.
    Scenario example;          // It ends in the step that goes wrong.
    const Plan& plan;          // Of the check that found it.
  };

  explicit CleanUpFinder(const PlanOptions& options) : options_(options) {}

  // Gives the finding its clean-up, if there is a safe one. It includes that of every earlier finding, so that all of a
  // report's advice has been played together.
  void add_to(Finding& finding, const Lead& lead);

 private:
  PlanOptions options_;
  std::vector<std::string> paths_;
  std::vector<Scenario> healed_;  // By `paths_`. Some are sweeps.
  bool is_hopeless_ = false;      // No removal heals every kill.
};

}  // namespace rerunproof
