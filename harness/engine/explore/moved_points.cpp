#include "engine/explore/moved_points.h"

#include <algorithm>
#include <cmath>

namespace rerunproof {
namespace {

constexpr std::size_t kMostMovedPoints = 8;

std::vector<Point> like_points(const Trace& trace, std::size_t step) {
  std::vector<Point> like;
  if (!trace.steps[step].sweep) return like;
  const Point& wanted = trace.scenario.steps[step].fault.point;
  for (const SweepPoint& each : trace.steps[step].sweep->points) {
    if (each.point.call == wanted.call && each.point.shape == wanted.shape) like.push_back(each.point);
  }
  return like;
}

// How much of the work is done just before the point.
double share_before(const Point& point, std::uint64_t count) {
  return static_cast<double>(point.shape_nth - 1) / static_cast<double>(count);
}

}  // namespace

std::vector<std::uint64_t> like_point_counts(const Trace& trace) {
  std::vector<std::uint64_t> counts;
  for (std::size_t step = 0; step < trace.steps.size(); ++step) {
    const std::vector<Point> like = like_points(trace, step);
    counts.push_back(like.empty() ? 0 : like.back().shape_nth);
  }
  return counts;
}

std::vector<Scenario> with_moved_points(const Trace& trace, const std::vector<std::uint64_t>& counts_before) {
  const std::vector<std::uint64_t> counts = like_point_counts(trace);
  std::vector<Scenario> moved;
  Scenario best = trace.scenario;
  for (std::size_t step = 0; step < std::min(counts.size(), counts_before.size()); ++step) {
    if (counts[step] == 0 || counts_before[step] == 0 || counts[step] == counts_before[step]) continue;
    const double share = share_before(trace.scenario.steps[step].fault.point, counts_before[step]);
    std::vector<Point> like = like_points(trace, step);
    std::ranges::stable_sort(like, {},
                             [&](const Point& each) { return std::abs(share_before(each, counts[step]) - share); });
    moved.resize(std::max(moved.size(), std::min(like.size(), kMostMovedPoints)), best);
    for (std::size_t i = 0; i < moved.size(); ++i) moved[i].steps[step].fault.point = like[i < like.size() ? i : 0];
    best = moved.front();
  }
  return moved;
}

}  // namespace rerunproof
