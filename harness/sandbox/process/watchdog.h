#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>

#include "sandbox/process/family.h"
#include "sandbox/process/output.h"
#include "sandbox/process/stall_watch.h"
#include "sandbox/process/supervisor.h"

namespace rerunproof {

// The thread beside a tracer, which itself only ever waits for its tracees. It drains their output, and ends the run
// on a timeout, on Ctrl-C, at the observer's wish, or when only daemons are left.
class Watchdog {
 public:
  Watchdog(const Launch& launch, Observer& observer, Family& family, Output& output);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  // The run's clock stands still while one of these exists.
  class Pause {
   public:
    explicit Pause(Watchdog& watchdog);
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause();

   private:
    Watchdog& watchdog_;
  };

  // The tree has changed something, so it is not idle, however it looks when sampled.
  void saw_progress() {
    progressed_ = true;
    stalls_.saw_progress();
  }
  void saw_event() { stalls_.saw_event(); }

  // Makes this thread leave the call that it is blocked in, soon, and start that call again. 0 withdraws the request.
  void dislodge(pid_t thread) { blocked_ = thread; }

  // Once the tree has gone. Rethrows what a callback threw on the watchdog's thread.
  void finish(Outcome& outcome);

 private:
  using Clock = std::chrono::steady_clock;

  void watch();
  void inspect();
  void stop();
  Clock::duration run_time();
  bool has_woken();
  Clock::duration idle_time(Clock::duration now);
  void inspect_survivors(Clock::duration now);

  const Launch& launch_;
  Observer& observer_;
  Family& family_;
  Output& output_;

  StallWatch stalls_{family_, observer_};

  std::mutex clock_mutex_;
  Clock::time_point start_ = Clock::now();  // Moves on by the length of each pause.
  std::optional<Clock::time_point> paused_at_;
  std::atomic<bool> progressed_ = false;
  std::atomic<pid_t> blocked_ = 0;

  // For the watchdog's thread alone, until it is joined. Times are run times.
  std::optional<Clock::duration> idle_since_;
  std::optional<Clock::duration> first_gone_at_;
  std::uint64_t sleeps_ = 0;
  bool timed_out_ = false;
  std::set<std::string> daemons_;
  std::exception_ptr error_;

  std::thread thread_;
};

}  // namespace rerunproof
