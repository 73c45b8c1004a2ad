#pragma once

#include <vector>

#include "cache/run_cache.h"

// Turns a fault's aim into points, from the recordings of the step that it strikes.
namespace rerunproof {

struct AimedPoint {
  Point point;
  std::uint64_t number = 0;  // Among all the step's points, from 1.
  std::uint64_t group = 0;   // Points that leave the same kind of state share a group. Groups count up from 0.
};

struct PointSelection {
  std::vector<AimedPoint> chosen;
  std::uint64_t possible = 0;  // Points that the fault could strike.
};

// `earlier` are the recordings of the step that took the fault before this one.
PointSelection aim(RunCache& runs, const Fault& fault, const std::vector<RunPtr>& recordings,
                   const std::vector<RunPtr>& earlier);

// For Aim::Somewhere: every state is as likely as any other, however few points lead to it.
Fault aimed_somewhere(Fault fault, const std::vector<RunPtr>& recordings);

// Equal for worlds that a reader cannot tell apart, and that differ at most in what abandoned attempts hold.
Digest outline_of(RunCache& runs, const WorldPtr& world);

}  // namespace rerunproof
