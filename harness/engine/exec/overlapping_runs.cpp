#include "engine/exec/overlapping_runs.h"

#include <algorithm>

namespace rerunproof {

// Holds a run at its next operation for as long as it is not its turn.
class OverlappingRuns::TurnTaker : public Observer {
 public:
  TurnTaker(OverlappingRuns& runs, Side side, Observer& inner) : runs_(runs), side_(side), inner_(inner) {}

  Action before(const Operation& operation, bool by_first_process) override {
    runs_.await_turn(side_);
    return inner_.before(operation, by_first_process);
  }
  void after(const Operation& operation) override { inner_.after(operation); }
  void taken(const std::string& path) override { inner_.taken(path); }
  bool wants_kill() override { return inner_.wants_kill(); }

  bool minds_stalls() override { return runs_.holds_up_the_other(side_); }
  void stalled() override { runs_.give_way(side_); }

  ServerWait server_wait() override {
    ServerWait found = ServerWait::None;
    for (Server* server : runs_.servers_) {
      const ServerWait wait = server->wait();
      if (wait == ServerWait::Work) return wait;
      found = std::max(found, wait);
    }
    return found;
  }

 private:
  OverlappingRuns& runs_;
  Side side_;
  Observer& inner_;
};

std::pair<Outcome, std::optional<Outcome>> OverlappingRuns::run_first(Observer& observer, const Launcher& launch) {
  try {
    Outcome first = run_as(Side::First, observer, launch);
    return {std::move(first), second_.valid() ? std::optional(second_.get()) : std::nullopt};
  } catch (...) {
    if (second_.valid()) second_.wait();
    throw;
  }
}

bool OverlappingRuns::start_second(const Launcher& launch) {
  std::unique_lock lock(mutex_);
  second_ = std::async(std::launch::async, [this, launch] {
    Observer unwatched;
    return run_as(Side::Second, unwatched, launch);
  });
  turn_ = Side::Second;
  are_both_running_ = true;
  changed_.wait(lock, [this] { return !are_both_running_ || turn_ == Side::First; });
  return are_both_running_;
}

Outcome OverlappingRuns::run_as(Side side, Observer& observer, const Launcher& launch) {
  TurnTaker taker(*this, side, observer);
  try {
    Outcome outcome = launch(taker);
    leave();
    return outcome;
  } catch (...) {
    leave();
    throw;
  }
}

void OverlappingRuns::await_turn(Side side) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !are_both_running_ || turn_ == side; });
}

bool OverlappingRuns::holds_up_the_other(Side side) {
  const std::lock_guard lock(mutex_);
  return are_both_running_ && turn_ == side;
}

void OverlappingRuns::give_way(Side side) {
  const std::lock_guard lock(mutex_);
  turn_ = side == Side::First ? Side::Second : Side::First;
  changed_.notify_all();
}

void OverlappingRuns::leave() {
  const std::lock_guard lock(mutex_);
  are_both_running_ = false;
  changed_.notify_all();
}

}  // namespace rerunproof
