#include "engine/exec/fault_injector.h"

#include <stdexcept>
#include <utility>

namespace rerunproof {

FaultInjector::FaultInjector(const Layout& layout, Stage stage, const Fault& fault, bool by_shape,
                             std::function<void()> while_paused)
    : layout_(layout),
      fault_(fault),
      by_shape_(by_shape),
      while_paused_(std::move(while_paused)),
      namer_(layout, stage, means_of(fault) == FaultType::Means::PauseForDelivery) {}

Action FaultInjector::before(const Operation& operation, bool by_first_process) {
  const FaultType& type = type_of(fault_.kind);
  const bool can_strike = type.can_strike({operation.effect, fault_.point.stage, by_first_process});
  if (type.means == FaultType::Means::FailSideEffects) {
    if (!can_strike || !layout_.is_side_effect(operation.path)) return {};
    fired_ = true;
    return strike();
  }
  filling_ = false;
  if (wants_kill_) return {Action::KillAll};
  if (std::exchange(owes_pause_, false)) while_paused_();
  if (fired_) {
    const bool fails_too =
        can_strike && layout_.is_point(operation) && (std::exchange(owes_error_, false) || fault_.lasting);
    return fails_too ? Action{Action::Fail, type.number} : Action{};
  }
  if (!reaches_point(operation) || !can_strike) return {};
  fired_ = true;
  filling_ = type.means == FaultType::Means::FillDisk;
  return strike();
}

void FaultInjector::after(const Operation& /*operation*/) { owes_error_ |= std::exchange(filling_, false); }

Passage FaultInjector::on_wire(const Operation& operation) {
  const FaultType& type = type_of(fault_.kind);
  if (type.means == FaultType::Means::FailSideEffects) {
    if (!operation.wire.is_notice) return Passage::Pass;
    fired_ = true;
    return Passage::Refuse;
  }
  const bool is_reached = !fired_ && reaches_point(operation);
  if (is_reached) fired_ = true;
  if (type.means == FaultType::Means::FailRequest) {
    const bool is_down = fired_ && fault_.lasting && operation.call == fault_.point.call;
    if (!is_reached && !is_down) return Passage::Pass;
    return type.number != 0 && operation.wire.takes_status ? Passage::Refuse : Passage::Drop;
  }
  if (is_reached) wants_kill_ = true;
  return fired_ ? Passage::Hold : Passage::Pass;
}

bool FaultInjector::reaches_point(const Operation& operation) {
  const std::lock_guard lock(namer_mutex_);
  const std::optional<Point> point = namer_.name(operation);
  return point && is_same_point(*point, fault_.point, by_shape_);
}

Action FaultInjector::strike() {
  using enum FaultType::Means;
  const FaultType& type = type_of(fault_.kind);
  switch (type.means) {
    case KillAll:
      return {Action::KillAll};
    case SignalAll:
      return {Action::SignalAll, type.number};
    case KillFirst:
      return {Action::KillFirst};
    case KillCaller:
      return {Action::KillCaller};
    case FillDisk:
      return {Action::FillDisk};
    case FailCall:
    case FailSideEffects:
      return {Action::Fail, type.number};
    case PauseOrphan:
      owes_pause_ = true;
      return {Action::Orphan};
    case Pause:
    case PauseForDelivery:
      while_paused_();
      return {};
    case Nothing:
    case FailRequest:
    case CutPower:
      break;
  }
  throw std::logic_error(std::string(type.noun) + " cannot be injected");
}

}  // namespace rerunproof
