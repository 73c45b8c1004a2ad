#include "engine/cache/budget.h"

#include <algorithm>

namespace rerunproof {
namespace {

thread_local std::uint64_t runs_admitted = 0;

// How long to wait, where waiting out the whole timeout again and again would show nothing new.
Duration patience(Duration usual_time) { return 10 * usual_time + std::chrono::seconds(5); }

}  // namespace

void Budget::throw_if_spent() const {
  if (std::chrono::steady_clock::now() >= deadline_.load()) throw OutOfTime();
}

Duration Budget::admit() {
  throw_if_spent();
  if (has_runs_left_ && !has_runs_left_()) throw OutOfRuns();
  ++runs_admitted;
  return timeout();
}

Duration Budget::admit_faulted(Duration usual_time) { return std::min(admit(), patience(usual_time)); }

Duration Budget::timeout() const {
  return has_hung_ && !is_patient_ ? std::min(timeout_, patience(slowest_)) : timeout_;
}

void Budget::note(const Run& unfaulted) {
  if (unfaulted.exit.timed_out) has_hung_ = true;
  Duration slowest = slowest_;
  while (!unfaulted.exit.timed_out && slowest < unfaulted.took &&
         !slowest_.compare_exchange_weak(slowest, unfaulted.took)) {
  }
}

std::uint64_t Budget::runs_by_this_thread() { return runs_admitted; }

}  // namespace rerunproof
