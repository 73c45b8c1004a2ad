#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "reports/render/time_left.h"

namespace rerunproof::cli {

// Shows how far a run has got, and how long its phase has to go, on standard error: one rewritten line on a terminal,
// and elsewhere a plain line now and then, more rarely as the run goes on. Destroy it before printing anything else;
// that clears the line.
class ProgressDisplay {
 public:
  ProgressDisplay();
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay();

  // Cheap enough for every scenario, from any thread. `total` is 0 if it is not known.
  void update(const std::string& phase, std::uint64_t done, std::uint64_t total);

  // Prints a line that stays, above the one that is rewritten.
  void announce(const std::string& text);

 private:
  using Clock = std::chrono::steady_clock;

  struct PhaseReadings {
    WorkReading first;
    WorkReading last;
  };

  const PhaseReadings& record(const std::string& phase, const WorkReading& reading);

  const std::size_t width_;  // 0 if standard error is no terminal.
  const Clock::time_point started_ = Clock::now();
  std::mutex mutex_;
  Clock::time_point next_due_ = started_;
  std::map<std::string, PhaseReadings> readings_;
  std::string phase_;  // The last one shown.
  std::string drawn_;  // The line that stands on the terminal.
};

}  // namespace rerunproof::cli
