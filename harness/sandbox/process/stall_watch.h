#pragma once

#include <atomic>

#include "sandbox/process/family.h"
#include "sandbox/process/supervisor.h"

namespace rerunproof {

// Tells when a process tree is waiting for something outside itself, by what it waits for rather than by the clock, so
// that a busy machine gives the same answer. It has stalled if all its threads are idle, no server is at work for it,
// and it waits for a lock, or keeps sleeping and trying again, or has been idle for a second in all.
class StallWatch {
 public:
  StallWatch(const Family& family, Observer& observer) : family_(family), observer_(observer) {}

  // From the tracer's thread.
  void saw_event() { has_woken_ = true; }
  void saw_progress() { has_progressed_ = true; }

  // From the watchdog's, at each tick. May call Observer::stalled.
  void sample();

 private:
  struct Counts {
    unsigned idle = 0;     // Samples.
    unsigned blocked = 0;  // The latest of those, in a row, at a lock.
    unsigned sleeps = 0;   // Separate ones, since it last changed a file.
  };

  const Family& family_;
  Observer& observer_;
  std::atomic<bool> has_woken_ = false;
  std::atomic<bool> has_progressed_ = false;
  Counts counts_;
};

}  // namespace rerunproof
