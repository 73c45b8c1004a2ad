#include "sandbox/process/watchdog.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#include "sandbox/process/decoder.h"
#include "sandbox/process/procfs.h"
#include "support/cancellation.h"

namespace rerunproof {
namespace {

using namespace std::chrono_literals;

constexpr auto kTick = 5ms;
constexpr auto kDaemonIdle = 40ms;
constexpr auto kDaemonGrace = 3s;
constexpr auto kSurvivorIdle = 1s;

}  // namespace

Watchdog::Watchdog(const Launch& launch, Observer& observer, Family& family, Output& output)
    : launch_(launch), observer_(observer), family_(family), output_(output), thread_([this] { watch(); }) {}

Watchdog::~Watchdog() { stop(); }

Watchdog::Pause::Pause(Watchdog& watchdog) : watchdog_(watchdog) {
  const std::lock_guard lock(watchdog_.clock_mutex_);
  watchdog_.paused_at_ = Clock::now();
}

Watchdog::Pause::~Pause() {
  const std::lock_guard lock(watchdog_.clock_mutex_);
  watchdog_.start_ += Clock::now() - *watchdog_.paused_at_;
  watchdog_.paused_at_.reset();
}

void Watchdog::stop() {
  output_.finish();
  if (thread_.joinable()) thread_.join();
}

void Watchdog::finish(Outcome& outcome) {
  stop();
  if (error_) std::rethrow_exception(error_);
  outcome.timed_out = timed_out_;
  outcome.output = output_.tail();
  for (const std::string& name : daemons_) note(outcome.killed_daemons, name);
}

void Watchdog::watch() {
  try {
    Clock::time_point due = Clock::now() + kTick;
    while (output_.pump(kTick)) {
      if (Clock::now() < due) continue;
      if (!family_.doomed()) inspect();
      due = Clock::now() + kTick;
    }
  } catch (...) {
    error_ = std::current_exception();
    family_.kill_all();
  }
}

void Watchdog::inspect() {
  if (cancelling_signal() != 0 || observer_.wants_kill() || (launch_.network && launch_.network->ends_run()))
    return family_.kill_all();
  // The tracer swallows the signal, and the kernel then restarts the call.
  if (const pid_t thread = blocked_.exchange(0)) ::syscall(SYS_tkill, thread, SIGSTOP);
  stalls_.sample();
  const Clock::duration now = run_time();
  if (!family_.first_lives()) return inspect_survivors(now);
  if (now >= launch_.timeout) {
    timed_out_ = true;
    family_.kill_all();
  }
}

void Watchdog::inspect_survivors(Clock::duration now) {
  if (!first_gone_at_) {
    first_gone_at_ = now;
    idle_since_.reset();
  }
  const Clock::duration idle = idle_time(now);
  const bool enough =
      launch_.wait_for_survivors ? idle >= kSurvivorIdle : idle >= kDaemonIdle || now - *first_gone_at_ >= kDaemonGrace;
  if (!enough && now < launch_.timeout) return;
  daemons_ = family_.program_names();
  family_.kill_all();
}

Watchdog::Clock::duration Watchdog::run_time() {
  const std::lock_guard lock(clock_mutex_);
  return paused_at_.value_or(Clock::now()) - start_;
}

bool Watchdog::has_woken() {
  std::uint64_t sleeps = 0;
  for (const auto& [thread, process] : family_.members()) sleeps += procfs::sleep_count(thread);
  return std::exchange(sleeps_, sleeps) != sleeps;
}

Watchdog::Clock::duration Watchdog::idle_time(Clock::duration now) {
  // A JVM that is exiting polls for 300 ms, and is asleep in nearly every sample. Only the grace bounds such a wait.
  const bool polls = !launch_.wait_for_survivors && has_woken();
  if (progressed_.exchange(false) || polls || !family_.is_idle()) {
    idle_since_.reset();
  } else if (!idle_since_) {
    idle_since_ = now;
  }
  return now - idle_since_.value_or(now);
}

}  // namespace rerunproof
