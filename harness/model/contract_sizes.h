#pragma once

#include <algorithm>

// How far the directed scenarios go. Each is past the limits that schemas and loaders like to have.
namespace rerunproof::contract {

inline constexpr unsigned kLongText = 70'000;  // Characters, as are the next two.
inline constexpr unsigned kLongKey = 300;
inline constexpr unsigned kLongId = 150;  // An id is also a part of a file's name.
inline constexpr unsigned kFirstYear = 1900;
inline constexpr unsigned kLastYear = 2200;

// The two sizes that cost time follow `--cases`, as the levels do. With 20 they are at their largest.
inline constexpr unsigned kFewestRecords = 1'200;
inline constexpr unsigned kFewestBatches = 20;

inline unsigned records_in_largest_batch(unsigned cases) {
  const unsigned effort = std::min(cases, 20U);
  return std::max(250 * effort * effort, kFewestRecords);
}

inline unsigned batches_in_longest_history(unsigned cases) {
  return std::max(13 * std::min(cases, 20U), kFewestBatches);
}

}  // namespace rerunproof::contract
