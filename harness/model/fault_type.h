#pragma once

#include <vector>

#include "model/operation.h"
#include "model/scenario.h"

namespace rerunproof {

// What a fault may want to know of a point.
struct PointTraits {
  Effect effect = Effect::Write;
  Stage stage = Stage::Run;
  bool by_first_process = true;
  WireTraits wire = {};
  bool is_nested_lock = false;

  // As against taking a lock, or exiting.
  bool is_work() const { return effect != Effect::Exit && effect != Effect::Lock; }
};

// All that there is to know of one kind of fault. To add one, write its file in faults/ and name it in fault_type.cpp.
struct FaultType {
  // What the injector does.
  enum class Means {
    Nothing,
    KillAll,
    SignalAll,
    KillFirst,
    KillCaller,
    FillDisk,
    FailCall,
    FailSideEffects,  // For the whole run, so it has no point.
    FailRequest,      // On a proxy.
    CutPower,         // Never for real: the result comes from a model of the disk.
    Pause,
    PauseOrphan,       // Once the first process has been killed.
    PauseForDelivery,  //
  };

  const char* name;    // In saved cases, so it never changes.
  const char* noun;    // As in "After a kill".
  const char* clause;  // As in "Run batch 1, and kill it". May hold {point}, {onwards}, {outage}, {loss} and {other}.
  const char* check;   // Owns the retry that follows it.
  Means means;
  int number;  // The signal, the errno or the HTTP status, if it has one.
  bool (*can_strike)(const PointTraits& point);
};

const FaultType& type_of(FaultKind kind);
inline FaultType::Means means_of(const Fault& fault) { return type_of(fault.kind).means; }

// Whether a command of Fault::other_batch runs meanwhile.
inline bool pauses(const Fault& fault) { return means_of(fault) >= FaultType::Means::Pause; }

// In the order of FaultKind.
const std::vector<const FaultType*>& fault_types();

}  // namespace rerunproof
