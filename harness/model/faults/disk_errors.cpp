#include <cerrno>

#include "model/fault_type.h"

namespace rerunproof::faults {
namespace {

bool takes_space(const PointTraits& point) {
  const Effect effect = point.effect;
  return effect == Effect::Create || effect == Effect::Write || effect == Effect::MakeFolder || effect == Effect::Link;
}

bool uses_the_disk(const PointTraits& point) { return point.effect < Effect::Map; }

}  // namespace

extern const FaultType kNoSpace = {.name = "enospc",
                                   .noun = "a full disk",
                                   .clause = "fail {point}{onwards} with ENOSPC",
                                   .check = "io-error",
                                   .means = FaultType::Means::FillDisk,
                                   .number = ENOSPC,
                                   .can_strike = takes_space};

extern const FaultType kIoError = {.name = "eio",
                                   .noun = "an I/O error",
                                   .clause = "fail {point}{onwards} with EIO",
                                   .check = "io-error",
                                   .means = FaultType::Means::FailCall,
                                   .number = EIO,
                                   .can_strike = uses_the_disk};

extern const FaultType kSideEffects = {.name = "side-effects",
                                       .noun = "a failed side effect",
                                       .clause = "fail every write to its side effects",
                                       .check = "side-effect",
                                       .means = FaultType::Means::FailSideEffects,
                                       .number = EIO,
                                       .can_strike = uses_the_disk};

}  // namespace rerunproof::faults
