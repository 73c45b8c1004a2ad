#include "model/fault_type.h"

namespace rerunproof::faults {
namespace {

bool is_in_run(const PointTraits& point) { return point.stage == Stage::Run; }

}  // namespace

extern const FaultType kPause = {.name = "pause",
                                 .noun = "an overlapping run",
                                 .clause = "pause it at {point} while batch {other} runs",
                                 .check = "overlap",
                                 .means = FaultType::Means::Pause,
                                 .number = 0,
                                 .can_strike = is_in_run};

}  // namespace rerunproof::faults
