#pragma once

#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "sandbox/process/supervisor.h"
#include "servers/server.h"

namespace rerunproof {

// A run, and a second one that starts while it is paused. Only one of them moves at a time, until it ends or has to
// wait for the other, so the order of their operations follows from the point of the pause and not from their speed.
class OverlappingRuns {
 public:
  using Launcher = std::function<Outcome(Observer&)>;

  explicit OverlappingRuns(std::vector<Server*> servers) : servers_(std::move(servers)) {}

  // Returns once both have ended. The second outcome is empty if that run never started.
  std::pair<Outcome, std::optional<Outcome>> run_first(Observer& observer, const Launcher& launch);

  // From the first run's observer. Returns when it is the first run's turn again: true if the second has not ended.
  bool start_second(const Launcher& launch);

 private:
  enum class Side { First, Second };
  class TurnTaker;

  Outcome run_as(Side side, Observer& observer, const Launcher& launch);
  void await_turn(Side side);
  bool holds_up_the_other(Side side);
  void give_way(Side side);
  void leave();

  std::vector<Server*> servers_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Side turn_ = Side::First;
  bool are_both_running_ = false;
  std::future<Outcome> second_;
};

}  // namespace rerunproof
