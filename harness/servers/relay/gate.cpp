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
  if (!listener_ || error_) return Passage::Pass;
  try {
    const Passage passage = listener_(point);
    holding_ = passage == Passage::Hold;
    return passage;
  } catch (...) {
    error_ = std::current_exception();
    return Passage::Pass;
  }
}

Passage Gate::ask() const {
  const std::lock_guard lock(mutex_);
  return holding_ ? Passage::Hold : Passage::Pass;
}

void Gate::reopen() {
  const std::lock_guard lock(mutex_);
  holding_ = false;
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

}  // namespace rerunproof::wire
