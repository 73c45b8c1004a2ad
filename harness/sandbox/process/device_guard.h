#pragma once

#include <cstdint>
#include <optional>

#include "sandbox/process/intent.h"
#include "sandbox/process/locator.h"
#include "sandbox/process/supervisor.h"

namespace rerunproof {

enum class Use;

// Keeps the pipeline from the files that no copy can stand in for: real named pipes, devices, and what is under /dev,
// /proc and /sys.
class DeviceGuard {
 public:
  DeviceGuard(const Sandbox& sandbox, Outcome& outcome) : sandbox_(sandbox), outcome_(outcome) {}

  // Whether an open with these flags is to get /dev/null in place of the file. Throws NeedsRedirection.
  bool diverts(const Place& file, std::uint64_t flags);

  // What a call that would make this change returns, if it must not be made.
  std::optional<std::int64_t> answer_to(const Place& place, Use use);

 private:
  bool is_guarded(const Place& place) const;
  void report(const Place& place, const char* what_happened);

  const Sandbox& sandbox_;
  Outcome& outcome_;
};

}  // namespace rerunproof
