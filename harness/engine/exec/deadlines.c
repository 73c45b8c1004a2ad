// Preloaded before libfaketime, to keep waits until a deadline right. Its version 0.9.10 leaves many deadlines on the
// moved wall clock as they are, and takes the offset from some on the monotonic clock, which is real. Either way the
// wait would end at once, or last for days. It also keeps the bytecode of installed Python libraries valid.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <linux/futex.h>
#include <mqueue.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.

typedef const struct timespec* Deadline;

// The pipeline's C library may be older than the one that this is built with, so these two are asked for in their first
// versions. Before glibc 2.34 they are in libdl, which libfaketime loads.
#ifdef __x86_64__
__asm__(".symver dlopen, dlopen@GLIBC_2.2.5; .symver dlsym, dlsym@GLIBC_2.2.5");
#else
__asm__(".symver dlopen, dlopen@GLIBC_2.17; .symver dlsym, dlsym@GLIBC_2.17");
#endif

// The C library's own function, since a later libfaketime would move the deadline a second time. Before glibc 2.34,
// most are in librt, or in the libpthread that it loads.
static void* find_original(const char* name) {
  void* function = dlsym(dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), name);
  return function != NULL ? function : dlsym(dlopen(LIBRT_SO, RTLD_LAZY), name);
}

#define ONCE(name, search)               \
  __extension__({                        \
    static void* _Atomic found;          \
    if (found == NULL) found = (search); \
    (__typeof__(&(name)))found;          \
  })
#define ORIGINAL(name) ONCE(name, find_original(#name))
#define NEXT(name) ONCE(name, dlsym(RTLD_NEXT, #name))

static _Atomic int has_started;

__attribute__((constructor)) static void start(void) { has_started = 1; }

// An allocator such as jemalloc calls these two as it starts. libfaketime would then start too, allocate, and hang.
int clock_gettime(clockid_t clock, struct timespec* time) {
  const int is_monotonic = clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_COARSE;
  return is_monotonic && !has_started ? (int)syscall(SYS_clock_gettime, clock, time) : NEXT(clock_gettime)(clock, time);
}

// The libpthread of glibc 2.31 compares some deadlines with this, after they have been put back on the real clock.
int __clock_gettime(clockid_t clock, struct timespec* time) {  // NOLINT(bugprone-reserved-identifier)
  return ORIGINAL(clock_gettime)(clock, time);
}

int pthread_cond_init(pthread_cond_t* condition, const pthread_condattr_t* attributes) {
  if (attributes != NULL) return NEXT(pthread_cond_init)(condition, attributes);
  *condition = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
  return 0;
}

// The clock is moved by whole seconds.
static time_t offset(void) {
  struct timespec moved;
  struct timespec real;
  clock_gettime(CLOCK_REALTIME, &moved);
  ORIGINAL(clock_gettime)(CLOCK_REALTIME, &real);
  const long nanoseconds = moved.tv_nsec - real.tv_nsec;
  return moved.tv_sec - real.tv_sec + (nanoseconds > 500000000) - (nanoseconds < -500000000);
}

static Deadline unmoved(clockid_t clock, Deadline deadline, struct timespec* room) {
  if (clock != CLOCK_REALTIME || deadline == NULL) return deadline;
  *room = *deadline;
  // A deadline that means "never" stays as it is.
  if (__builtin_sub_overflow(deadline->tv_sec, offset(), &room->tv_sec)) return deadline;
  if (room->tv_sec < 1) room->tv_sec = 1;
  return room;
}

#define ON(clock, deadline) unmoved(clock, deadline, &(struct timespec){0})
#define WALL(deadline) ON(CLOCK_REALTIME, deadline)

int clock_nanosleep(clockid_t clock, int flags, Deadline time, struct timespec* left) {
  if ((flags & TIMER_ABSTIME) == 0) return NEXT(clock_nanosleep)(clock, flags, time, left);
  return ORIGINAL(clock_nanosleep)(clock, flags, ON(clock, time), left);
}

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock, Deadline time) {
  return ORIGINAL(pthread_cond_clockwait)(condition, mutex, clock, ON(clock, time));
}

int pthread_mutex_timedlock(pthread_mutex_t* mutex, Deadline time) {
  return ORIGINAL(pthread_mutex_timedlock)(mutex, WALL(time));
}

int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock, Deadline time) {
  return ORIGINAL(pthread_mutex_clocklock)(mutex, clock, ON(clock, time));
}

int pthread_rwlock_timedrdlock(pthread_rwlock_t* lock, Deadline time) {
  return ORIGINAL(pthread_rwlock_timedrdlock)(lock, WALL(time));
}

int pthread_rwlock_timedwrlock(pthread_rwlock_t* lock, Deadline time) {
  return ORIGINAL(pthread_rwlock_timedwrlock)(lock, WALL(time));
}

int pthread_rwlock_clockrdlock(pthread_rwlock_t* lock, clockid_t clock, Deadline time) {
  return ORIGINAL(pthread_rwlock_clockrdlock)(lock, clock, ON(clock, time));
}

int pthread_rwlock_clockwrlock(pthread_rwlock_t* lock, clockid_t clock, Deadline time) {
  return ORIGINAL(pthread_rwlock_clockwrlock)(lock, clock, ON(clock, time));
}

int pthread_timedjoin_np(pthread_t thread, void** result, Deadline time) {
  return ORIGINAL(pthread_timedjoin_np)(thread, result, WALL(time));
}

int pthread_clockjoin_np(pthread_t thread, void** result, clockid_t clock, Deadline time) {
  return ORIGINAL(pthread_clockjoin_np)(thread, result, clock, ON(clock, time));
}

int sem_timedwait(sem_t* semaphore, Deadline time) { return ORIGINAL(sem_timedwait)(semaphore, WALL(time)); }

int sem_clockwait(sem_t* semaphore, clockid_t clock, Deadline time) {
  return ORIGINAL(sem_clockwait)(semaphore, clock, ON(clock, time));
}

int cnd_timedwait(cnd_t* condition, mtx_t* mutex, Deadline time) {
  return ORIGINAL(cnd_timedwait)(condition, mutex, WALL(time));
}

int mtx_timedlock(mtx_t* mutex, Deadline time) { return ORIGINAL(mtx_timedlock)(mutex, WALL(time)); }

int mq_timedsend(mqd_t queue, const char* message, size_t size, unsigned priority, Deadline time) {
  return ORIGINAL(mq_timedsend)(queue, message, size, priority, WALL(time));
}

ssize_t mq_timedreceive(mqd_t queue, char* message, size_t size, unsigned* priority, Deadline time) {
  return ORIGINAL(mq_timedreceive)(queue, message, size, priority, WALL(time));
}

// A timer or a condition does not tell its clock, but the two clocks are decades apart.
static clockid_t clock_of(Deadline due) {
  struct timespec wall;
  struct timespec monotonic;
  clock_gettime(CLOCK_REALTIME, &wall);
  clock_gettime(CLOCK_MONOTONIC, &monotonic);
  return due->tv_sec > wall.tv_sec / 2 + monotonic.tv_sec / 2 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
}

// libfaketime 0.9.8 gets this one wrong on the monotonic clock.
int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex, Deadline time) {
  return ORIGINAL(pthread_cond_timedwait)(condition, mutex, ON(clock_of(time), time));
}

// A time of zero stops a timer, and is never moved.
static struct itimerspec unmoved_timer(int is_absolute, struct itimerspec setting) {
  if (is_absolute) setting.it_value = *ON(clock_of(&setting.it_value), &setting.it_value);
  return setting;
}

int timerfd_settime(int timer, int flags, const struct itimerspec* setting, struct itimerspec* old) {
  const struct itimerspec real = unmoved_timer(flags & TFD_TIMER_ABSTIME, *setting);
  return ORIGINAL(timerfd_settime)(timer, flags, &real, old);
}

int timer_settime(timer_t timer, int flags, const struct itimerspec* setting, struct itimerspec* old) {
  const struct itimerspec real = unmoved_timer(flags & TIMER_ABSTIME, *setting);
  return ORIGINAL(timer_settime)(timer, flags, &real, old);
}

// C++'s futures and Abseil's mutexes wait on a futex directly.
long syscall(long number, ...) {
  long words[6];
  va_list given;
  va_start(given, number);
  for (int i = 0; i < 6; ++i) words[i] = va_arg(given, long);
  va_end(given);
  struct timespec room;
  if (number == SYS_futex && (words[1] & FUTEX_CLOCK_REALTIME) != 0 &&
      (words[1] & FUTEX_CMD_MASK & 0xff) == FUTEX_WAIT_BITSET)
    words[3] = (long)unmoved(CLOCK_REALTIME, (Deadline)words[3], &room);  // NOLINT(performance-no-int-to-ptr)
  return NEXT(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

// Python takes a module's bytecode for stale if the time of its source has moved, and would compile every installed
// library again in each run. So those sources keep their real times.
static int is_installed_python(const char* path) {
  const char* ending = strrchr(path, '.');
  return ending != NULL && strcmp(ending, ".py") == 0 &&
         (strstr(path, "/lib/python") != NULL || strstr(path, "/lib64/python") != NULL);
}

int stat64(const char* path, struct stat64* status) {
  return is_installed_python(path) ? (int)syscall(SYS_newfstatat, AT_FDCWD, path, status, 0)
                                   : NEXT(stat64)(path, status);
}

// A Python that was built for a C library before 2.33, as conda's is, calls this one.
int __xstat64(int version, const char* path, struct stat64* status) {  // NOLINT(bugprone-reserved-identifier)
  return is_installed_python(path) ? stat64(path, status) : NEXT(__xstat64)(version, path, status);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
