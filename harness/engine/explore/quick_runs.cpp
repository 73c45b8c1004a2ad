#include "engine/explore/quick_runs.h"

#include <algorithm>
#include <utility>

namespace rerunproof {

std::uint64_t QuickRuns::most() const {
  constexpr std::uint64_t kRuns = 40;
  constexpr std::size_t kBatches = 3;
  const std::uint64_t commands = 1U + (config_.deliver ? 1U : 0U) + (config_.extract ? 1U : 0U);
  return kRuns + 2 * commands * (std::max(config_.batches.size(), kBatches) - kBatches);
}

bool QuickRuns::admits_a_run() const {
  // A run that is paused has another beside it.
  const std::uint64_t at_once = config_.promises.concurrent || config_.promises.live_source ? 2 : 1;
  return counted() + at_once <= limit_;
}

bool QuickRuns::uncounted(const std::function<bool()>& work) {
  const std::uint64_t before = notes_.runs();
  const std::uint64_t limit = std::exchange(limit_, UINT64_MAX);
  const bool result = work();
  limit_ = limit;
  uncounted_ += notes_.runs() - before;
  return result;
}

}  // namespace rerunproof
