#include "model/fault_type.h"

namespace rerunproof::faults {
namespace {

bool is_a_childs_work(const PointTraits& point) { return point.is_work() && !point.by_first_process; }

bool is_a_childs_output(const PointTraits& point) { return point.effect == Effect::Output && !point.by_first_process; }

}  // namespace

extern const FaultType kKillParent = {.name = "kill-parent",
                                      .noun = "a kill of the parent process",
                                      .clause = "kill only its first process, at {point}",
                                      .check = "interrupt",
                                      .means = FaultType::Means::KillFirst,
                                      .number = 0,
                                      .can_strike = is_a_childs_work};

extern const FaultType kKillChild = {.name = "kill-child",
                                     .noun = "a kill of a child process",
                                     .clause = "kill only the child that is at {point}",
                                     .check = "interrupt",
                                     .means = FaultType::Means::KillCaller,
                                     .number = 0,
                                     .can_strike = is_a_childs_work};

extern const FaultType kKillReader = {.name = "kill-reader",
                                      .noun = "a kill of a child that feeds another process",
                                      .clause = "kill only the child that is at {point}",
                                      .check = "interrupt",
                                      .means = FaultType::Means::KillCaller,
                                      .number = 0,
                                      .can_strike = is_a_childs_output};

}  // namespace rerunproof::faults
