#include "model/fault_type.h"

namespace rerunproof {
namespace faults {

extern const FaultType kKill, kTerminate, kInterrupt, kKillParent, kKillChild, kNoSpace, kIoError, kSideEffects,
    kPowerCut, kPause, kKillReader, kOrphan, kSourceChange;

extern const FaultType kDisconnect, kUnavailable;

const FaultType kNone = {
    "none", "no fault", "", "recovery", FaultType::Means::Nothing, 0, [](const PointTraits&) { return false; }};

}  // namespace faults
namespace {

// With no `default`, the compiler names a kind that is missing here. Null past the last.
const FaultType* find_type(FaultKind kind) {
  using namespace faults;
  switch (kind) {
    case FaultKind::None:
      return &kNone;
    case FaultKind::Kill:
      return &kKill;
    case FaultKind::Terminate:
      return &kTerminate;
    case FaultKind::Interrupt:
      return &kInterrupt;
    case FaultKind::KillParent:
      return &kKillParent;
    case FaultKind::KillChild:
      return &kKillChild;
    case FaultKind::NoSpace:
      return &kNoSpace;
    case FaultKind::IoError:
      return &kIoError;
    case FaultKind::SideEffects:
      return &kSideEffects;
    case FaultKind::Disconnect:
      return &kDisconnect;
    case FaultKind::Unavailable:
      return &kUnavailable;
    case FaultKind::PowerCut:
      return &kPowerCut;
    case FaultKind::Pause:
      return &kPause;
    case FaultKind::KillReader:
      return &kKillReader;
    case FaultKind::Orphan:
      return &kOrphan;
    case FaultKind::SourceChange:
      return &kSourceChange;
  }
  return nullptr;
}

}  // namespace

const FaultType& type_of(FaultKind kind) { return *fault_types().at(static_cast<std::size_t>(kind)); }

const std::vector<const FaultType*>& fault_types() {
  static const std::vector<const FaultType*> all = [] {
    std::vector<const FaultType*> types;
    while (const FaultType* type = find_type(static_cast<FaultKind>(types.size()))) types.push_back(type);
    return types;
  }();
  return all;
}

}  // namespace rerunproof
