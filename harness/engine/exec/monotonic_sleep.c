// Preloaded before libfaketime. Its version 0.9.10 takes the offset from a deadline on the monotonic clock even when
// that clock is real, so time.sleep() in Python 3.11 and later would fail, or last for days.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

typedef int Sleep(clockid_t, int, const struct timespec*, struct timespec*);

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.
int clock_nanosleep(clockid_t clock, int flags, const struct timespec* time, struct timespec* left) {
  if (clock != CLOCK_MONOTONIC || (flags & TIMER_ABSTIME) == 0) {
    return ((Sleep*)dlsym(RTLD_NEXT, "clock_nanosleep"))(clock, flags, time, left);
  }
  return syscall(SYS_clock_nanosleep, clock, flags, time, left) == 0 ? 0 : errno;
}
