#include "sandbox/process/stall_watch.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <vector>

#include "sandbox/process/procfs.h"

namespace rerunproof {
namespace {

constexpr unsigned kSamplesAtALock = 2;
constexpr unsigned kSleepsOfAPoll = 3;
constexpr unsigned kIdleSamples = 200;

}  // namespace

void StallWatch::sample() {
  if (!observer_.minds_stalls()) {
    counts_ = {};
    return;
  }
  if (has_progressed_.exchange(false)) counts_.sleeps = 0;
  const bool is_idle = family_.is_idle();
  const ServerWait server = is_idle ? observer_.server_wait() : ServerWait::None;
  if (!is_idle || server == ServerWait::Work) {
    counts_.blocked = 0;
    return;
  }

  std::vector<pid_t> at_a_lock;
  bool sleeps = false;
  for (const auto& [thread, process] : family_.members()) {
    const procfs::Wait wait = procfs::wait_of(thread);
    if (wait == procfs::Wait::Lock) at_a_lock.push_back(thread);
    sleeps |= wait == procfs::Wait::Time;
  }
  ++counts_.idle;
  counts_.blocked = server == ServerWait::Lock || !at_a_lock.empty() ? counts_.blocked + 1 : 0;
  if (sleeps && has_woken_.exchange(false)) ++counts_.sleeps;
  if (counts_.blocked < kSamplesAtALock && counts_.sleeps < kSleepsOfAPoll && counts_.idle < kIdleSamples) return;

  counts_ = {};
  observer_.stalled();
  // The tracer swallows the signal and the call starts again, so the observer decides when it may have the lock.
  for (const pid_t thread : at_a_lock) ::syscall(SYS_tkill, thread, SIGSTOP);
}

}  // namespace rerunproof
