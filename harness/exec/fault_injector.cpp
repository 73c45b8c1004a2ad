#include "exec/fault_injector.h"

#include <cerrno>
#include <csignal>
#include <utility>

namespace rerunproof {

FaultInjector::FaultInjector(const Layout& layout, Stage stage, const Fault& fault, bool by_shape,
                             std::function<void()> while_paused)
    : layout_(layout),
      fault_(fault),
      by_shape_(by_shape),
      while_paused_(std::move(while_paused)),
      namer_(layout, stage) {}

Action FaultInjector::before(const Operation& operation, bool by_first_process) {
  if (fault_.kind == FaultKind::SideEffects) {
    if (operation.effect >= Effect::Send || !layout_.is_side_effect(operation.path)) return {};
    fired_ = true;
    return {Action::Fail, EIO};
  }
  filling_ = false;
  if (wants_kill_) return {Action::KillAll};
  if (fired_) {
    const bool is_open = layout_.is_point(operation) && can_strike(fault_.kind, {.effect = operation.effect});
    if (!is_open || !(std::exchange(owes_error_, false) || fault_.lasting)) return {};
    return {Action::Fail, fault_.kind == FaultKind::NoSpace ? ENOSPC : EIO};
  }
  if (!reaches_point(operation) || !can_strike(fault_.kind, {fault_.point, operation.effect, by_first_process}))
    return {};
  fired_ = true;
  filling_ = fault_.kind == FaultKind::NoSpace;
  return strike();
}

void FaultInjector::after(const Operation& /*operation*/) { owes_error_ |= std::exchange(filling_, false); }

bool FaultInjector::on_wire(const Operation& operation) {
  if (!fired_ && reaches_point(operation)) {
    fired_ = true;
    wants_kill_ = true;
  }
  return !fired_;
}

bool FaultInjector::reaches_point(const Operation& operation) {
  const std::lock_guard lock(namer_mutex_);
  const std::optional<Point> point = namer_.name(operation);
  return point && is_same_point(*point, fault_.point, by_shape_);
}

Action FaultInjector::strike() {
  switch (fault_.kind) {
    case FaultKind::Terminate:
      return {Action::SignalAll, SIGTERM};
    case FaultKind::Interrupt:
      return {Action::SignalAll, SIGINT};
    case FaultKind::KillParent:
      return {Action::KillFirst};
    case FaultKind::KillChild:
      return {Action::KillCaller};
    case FaultKind::NoSpace:
      return {Action::FillDisk};
    case FaultKind::IoError:
      return {Action::Fail, EIO};
    case FaultKind::Pause:
      while_paused_();
      return {};
    default:
      return {Action::KillAll};
  }
}

}  // namespace rerunproof
