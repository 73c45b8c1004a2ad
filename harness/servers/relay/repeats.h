#pragma once

#include <bit>
#include <cstddef>
#include <map>
#include <string>

namespace rerunproof::wire {

// A kill inside a transaction undoes all of it, so when a request repeats there, only its first few turns and then
// every power of two are points. One of these counts for one transaction.
class Repeats {
 public:
  // Counts a turn.
  bool is_point(const std::string& label) {
    if (turns_.size() == kMostLabels) turns_.clear();
    const std::size_t turn = ++turns_[label];
    return turn <= kFirstTurns || std::has_single_bit(turn);
  }

 private:
  static constexpr std::size_t kFirstTurns = 4;
  static constexpr std::size_t kMostLabels = 100'000;

  std::map<std::string, std::size_t> turns_;
};

}  // namespace rerunproof::wire
