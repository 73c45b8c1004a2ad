#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>

#include "engine/exec/executor.h"

namespace rerunproof {

using Deadline = std::chrono::steady_clock::time_point;
inline constexpr Deadline kNoDeadline = Deadline::max();

// Thrown instead of starting a run once the budget is spent.
struct OutOfTime {};
// The same for the runs that quick depth allows.
struct OutOfRuns : OutOfTime {};

// How long runs may take, each and together. Safe to share between threads.
class Budget {
 public:
  // Unless it `is_patient`, one run that uses up the whole timeout shortens that of the others.
  Budget(Duration timeout, bool is_patient) : timeout_(timeout), is_patient_(is_patient) {}

  void stop_at(Deadline deadline) { deadline_ = deadline; }
  void throw_if_spent() const;
  // Runs are admitted only while this holds. Set it when no other thread uses the budget.
  void admit_while(std::function<bool()> has_runs_left) { has_runs_left_ = std::move(has_runs_left); }

  // Throws OutOfTime, or counts a run and gives its timeout.
  Duration admit();
  // The same for a run that may hang after its fault, which is no violation, so that there is no need to wait it out.
  Duration admit_faulted(Duration usual_time);
  Duration timeout() const;
  void note(const Run& unfaulted);

  // How many runs the calling thread has been admitted to, by any budget.
  static std::uint64_t runs_by_this_thread();

 private:
  Duration timeout_;
  bool is_patient_;
  std::function<bool()> has_runs_left_;
  std::atomic<Deadline> deadline_ = kNoDeadline;
  std::atomic<bool> has_hung_ = false;
  std::atomic<Duration> slowest_ = Duration::zero();
};

}  // namespace rerunproof
