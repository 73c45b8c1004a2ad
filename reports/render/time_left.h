#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace rerunproof {

// How much of a phase's work was done at some time.
struct WorkReading {
  std::chrono::steady_clock::time_point at;
  std::uint64_t done = 0;
};

// How long the rest of `total` will take, at the pace between the two readings. Nothing if no work is left, or if they
// are too close together to tell.
std::optional<std::chrono::seconds> time_left(const WorkReading& first, const WorkReading& last, std::uint64_t total);

// "about 40 s left", "about 3 min left" or "about 2.5 h left".
std::string time_left_phrase(std::chrono::seconds left);

}  // namespace rerunproof
