#include "model/fault_type.h"

namespace rerunproof::faults {
namespace {

bool is_no_lock(const PointTraits& point) { return point.effect != Effect::Lock; }

}  // namespace

extern const FaultType kKill = {.name = "kill",
                                .noun = "a kill",
                                .clause = "kill it just before {point}",
                                .check = "recovery",
                                .means = FaultType::Means::KillAll,
                                .number = 0,
                                .can_strike = is_no_lock};

extern const FaultType kPowerCut = {.name = "power-cut",
                                    .noun = "a power cut",
                                    .clause = "cut the power just before {point}, losing {loss}",
                                    .check = "power-loss",
                                    .means = FaultType::Means::CutPower,
                                    .number = 0,
                                    .can_strike = is_no_lock};

}  // namespace rerunproof::faults
