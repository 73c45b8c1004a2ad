#include "sandbox/process/counter_watch.h"

#include <string_view>

namespace rerunproof {
namespace {

// HotSpot ignores TMPDIR. The user's name follows.
constexpr std::string_view kCounterFolders = "/tmp/hsperfdata_";

bool is_counter_file(const std::string& path) {
  if (!path.starts_with(kCounterFolders)) return false;
  const std::size_t slash = path.find('/', kCounterFolders.size());
  return slash != std::string::npos && path.find_first_not_of("0123456789", slash + 1) == std::string::npos;
}

}  // namespace

bool CounterWatch::holds_back(pid_t thread, const std::string& path, Aspect aspect) {
  const bool is_at_counters = aspect == Aspect::Listing ? path.starts_with(kCounterFolders) : is_counter_file(path);
  if (is_at_counters) looks_[thread].emplace_back(path, aspect);
  return is_at_counters;
}

void CounterWatch::creates(pid_t thread, const std::string& path) {
  if (is_counter_file(path)) looks_.erase(thread);
}

void CounterWatch::finish() {
  for (const auto& [thread, looks] : std::exchange(looks_, {})) {
    for (const auto& [path, aspect] : looks) footprint_.add_late(path, aspect);
  }
}

}  // namespace rerunproof
