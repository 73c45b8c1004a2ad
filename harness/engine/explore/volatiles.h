#pragma once

#include <future>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "engine/explore/cached_oracle.h"

namespace rerunproof {

// What differs between two clean runs, and how far it can still be compared.
struct Variation {
  std::shared_ptr<const CachedOracle> oracle;       // Under whose masks the two runs read the same.
  std::shared_ptr<const CachedOracle> with_stamps;  // The same, but it compares the stamps that were found later.
  std::set<std::string> columns;   // Those of its volatiles that are columns, as against whole relations.
  std::vector<std::string> notes;  // For each check that compares data.
};

// What the two clean runs disagree on, under the oracle's masks.
std::vector<Violation> differences_between_clean_runs(const CachedOracle& oracle);

// A stamp to the minute or the hour may agree in both clean runs and change later. This makes one more clean run, and
// names the columns of times in which it differs from the first, each as relation.column.
std::set<std::string> stamps_changed_since(const CachedOracle& oracle);

// The oracle for each check. The second clean run has to wait, so it is made on a thread of its own, while the first
// scenarios are played. Safe to share between threads.
class Oracles {
 public:
  Oracles(std::shared_ptr<const CachedOracle> unmasked, const std::set<std::string>& stamps);

  const CachedOracle& unmasked() const { return *unmasked_; }
  bool are_ready() const { return variation_.wait_for(Duration::zero()) == std::future_status::ready; }

  // These wait. They throw FailedRun if the second clean run fails, or if its masks leave nothing to compare.
  const Variation& variation() const { return variation_.get(); }
  const CachedOracle& of(const Check& check) const;
  const CachedOracle& for_planning(const Check& check, bool is_own_plan) const {
    return check.plans_unmasked && is_own_plan ? unmasked() : of(check);
  }

  // Waits too.
  bool have_failed() const;

 private:
  std::shared_ptr<const CachedOracle> unmasked_;
  std::shared_future<Variation> variation_;
};

}  // namespace rerunproof
