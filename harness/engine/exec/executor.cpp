#include "engine/exec/executor.h"

namespace rerunproof {

Recording recording_for(const Fault& fault, const Snapshot& snapshot) {
  using enum FaultType::Means;
  if (fault.kind == FaultKind::KillReader) return Recording::Outputs;
  switch (means_of(fault)) {
    case Nothing:
    case FailSideEffects:
      break;
    case KillAll:
    case FillDisk:
    case FailCall:
      return Recording::Kills;
    case FailRequest:
      return Recording::Requests;
    case CutPower:
      return static_cast<Recording>(static_cast<int>(Recording::PowerCutOfEverything) + static_cast<int>(fault.loss));
    case Pause:
    case PauseOrphan:
      return Recording::Calls;
    case PauseForDelivery:
      return Recording::Reads;
    case SignalAll:
    case KillFirst:
    case KillCaller:
      return snapshot.has_wire_points ? Recording::Calls : Recording::Kills;
  }
  return Recording::None;
}

std::optional<PowerLoss> loss_of(Recording recording) {
  if (recording < Recording::PowerCutOfEverything) return std::nullopt;
  return static_cast<PowerLoss>(static_cast<int>(recording) - static_cast<int>(Recording::PowerCutOfEverything));
}

}  // namespace rerunproof
