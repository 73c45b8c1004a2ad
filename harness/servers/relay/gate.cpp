#include "servers/relay/gate.h"

#include <utility>

namespace rerunproof::wire {

void Gate::listen(WireListener listener) {
  const std::lock_guard lock(mutex_);
  listener_ = std::move(listener);
}

bool Gate::has_listener() const {
  const std::lock_guard lock(mutex_);
  return listener_ != nullptr;
}

Passage Gate::ask(const Operation& point) {
  const std::lock_guard lock(mutex_);
  if (holding_) return Passage::Hold;
  const Passage passage = listener_ ? listener_(point) : Passage::Pass;
  holding_ = passage == Passage::Hold;
  return passage;
}

Passage Gate::ask() const {
  const std::lock_guard lock(mutex_);
  return holding_ ? Passage::Hold : Passage::Pass;
}

void Gate::reopen() {
  const std::lock_guard lock(mutex_);
  holding_ = false;
}

}  // namespace rerunproof::wire
