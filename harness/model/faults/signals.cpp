#include <csignal>

#include "model/fault_type.h"

namespace rerunproof::faults {
namespace {

bool is_work(const PointTraits& point) { return point.is_work(); }

}  // namespace

extern const FaultType kTerminate = {.name = "sigterm",
                                     .noun = "SIGTERM",
                                     .clause = "send it SIGTERM at {point}",
                                     .check = "interrupt",
                                     .means = FaultType::Means::SignalAll,
                                     .number = SIGTERM,
                                     .can_strike = is_work};

extern const FaultType kInterrupt = {.name = "sigint",
                                     .noun = "SIGINT",
                                     .clause = "send it SIGINT at {point}",
                                     .check = "interrupt",
                                     .means = FaultType::Means::SignalAll,
                                     .number = SIGINT,
                                     .can_strike = is_work};

}  // namespace rerunproof::faults
