#pragma once

#include <optional>
#include <vector>

#include "scenarios/check.h"

// Families of faults: how many points of a run each strikes, and what a config needs for it.
namespace rerunproof {

struct FaultSample {
  std::vector<Fault> faults;
  std::vector<Fault> elsewhere;  // If given, only the usual run gets `faults`, and the other runs get these.
  // Unless the plan is exhaustive, the last two are dealt out, so that each run gets one.
  std::vector<Fault> further;  // If given, among the samples' further runs.
  std::vector<Fault> paired;   // Among the runs of other workloads.
};

using Faults = FaultSample (*)(const PlanOptions&);

FaultSample kills(const PlanOptions& options);
FaultSample signals(const PlanOptions& options);
FaultSample dead_readers(const PlanOptions& options);
FaultSample disk_errors(const PlanOptions& options);
FaultSample dropped_connections(const PlanOptions& options);
FaultSample power_cuts(const PlanOptions& options);
FaultSample failed_side_effects(const PlanOptions& options);

std::optional<Unmet> needs_of_disk_errors(const Config& config, const Abilities& abilities);
std::optional<Unmet> needs_of_dropped_connections(const Config& config, const Abilities& abilities);
std::optional<Unmet> needs_of_power_cuts(const Config& config, const Abilities& abilities);

}  // namespace rerunproof
