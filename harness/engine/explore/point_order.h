#pragma once

#include <functional>
#include <vector>

#include "engine/explore/point_selection.h"

// In which order a fault strikes its points, and which of many like states get a retry.
namespace rerunproof {

// A loop must leave more like states than this before only some of them are retried.
inline constexpr std::size_t kMostLikeStates = 32;

struct PointOrder {
  std::vector<SelectedPoint> firsts;    // One for each group, the most telling first.
  std::vector<SelectedPoint> repeats;   // The others, which mostly share the runs of those.
  std::vector<SelectedPoint> left_out;  // Those of the like states that the sample does not take.
  std::uint64_t like_states = 0;        // In the loops that were sampled.
  std::uint64_t like_states_taken = 0;
};

struct OrderContext {
  std::function<StatePtr(const WorldPtr&)> state_of;
  bool is_retried = false;  // Steps follow the fault.
  bool is_exhaustive = false;
};

PointOrder order_points(const Fault& fault, const std::vector<SelectedPoint>& chosen, const OrderContext& context);

}  // namespace rerunproof
