#include "model/fault_type.h"

namespace rerunproof::faults {
namespace {

bool is_in_run(const PointTraits& point) { return point.stage == Stage::Run; }
bool is_a_childs_in_run(const PointTraits& point) { return is_in_run(point) && !point.by_first_process; }
bool is_before_exit(const PointTraits& point) { return point.effect != Effect::Exit; }

}  // namespace

extern const FaultType kPause = {.name = "pause",
                                 .noun = "an overlapping run",
                                 .clause = "pause it at {point} while batch {other} runs",
                                 .check = "overlap",
                                 .means = FaultType::Means::Pause,
                                 .number = 0,
                                 .can_strike = is_in_run};

extern const FaultType kOrphan = {.name = "orphan",
                                  .noun = "a retry beside an orphan",
                                  .clause = "kill only its first process at {point}, and retry while its children live",
                                  .check = "overlap",
                                  .means = FaultType::Means::PauseOrphan,
                                  .number = 0,
                                  .can_strike = is_a_childs_in_run};

extern const FaultType kSourceChange = {.name = "source-change",
                                        .noun = "a change of the source",
                                        .clause = "deliver batch {other} just before {point}",
                                        .check = "source-change",
                                        .means = FaultType::Means::PauseForDelivery,
                                        .number = 0,
                                        .can_strike = is_before_exit};

}  // namespace rerunproof::faults
