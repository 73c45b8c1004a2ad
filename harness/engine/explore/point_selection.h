#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "engine/cache/run_cache.h"

// Turns a fault's aim into points, from the recordings of the step that it strikes.
namespace rerunproof {

struct SelectedPoint {
  Point point;
  std::uint64_t number = 0;  // Among all the step's points, from 1.
  std::uint64_t group = 0;   // Points that leave the same kind of state share a group. Groups count up from 0.
  const SweepPoint* recorded = nullptr;  // It lasts as long as the recordings.
};

struct PointSelection {
  std::vector<SelectedPoint> chosen;
  std::uint64_t possible = 0;  // Points that the fault could strike.
};

struct SelectionContext {
  std::function<Digest(const WorldPtr&)> outline_of;  // See Equivalence.
  bool is_exhaustive = false;
  std::set<std::string> source_paths;              // See ScenarioRunner.
  std::function<Digest(const WorldPtr&)> rows_of;  // Optional. Equal for worlds in which a reader finds the same.
};

// Whether its points are grouped by the state that they leave.
bool shares_retries(const Fault& fault);

// `earlier` are the recordings of the step that took the fault before this one.
PointSelection select_points(const Fault& fault, const std::vector<CachedRun>& recordings,
                             const std::vector<CachedRun>& earlier, const SelectionContext& context);

// For Aim::Somewhere: every state is as likely as any other, however few points lead to it.
Fault aimed_somewhere(Fault fault, const std::vector<CachedRun>& recordings);

// At most `limit` indices below `count`, spread from the first to the last.
std::vector<std::size_t> evenly(std::size_t count, std::size_t limit);

}  // namespace rerunproof
