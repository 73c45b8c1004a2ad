#pragma once

#include <set>
#include <string>
#include <vector>

#include "engine/exec/layout.h"
#include "sandbox/process/supervisor.h"

namespace rerunproof {

// Finds the real files under /tmp and /dev/shm that a run wanted, and that its private folders kept from it.
class HiddenInputs {
 public:
  explicit HiddenInputs(const Layout& layout);

  // The run must have been watched for reads. `found` is the tree that it started in.
  std::set<BlindSpot> wanted_by(const Outcome& outcome, const Tree& found) const;

 private:
  void search(const std::string& path, const Outcome& outcome, const Tree& found, std::set<BlindSpot>& spots) const;

  const Layout& layout_;
  std::vector<std::string> hidden_;  // Entries of those two folders, as they were at the start.
};

}  // namespace rerunproof
