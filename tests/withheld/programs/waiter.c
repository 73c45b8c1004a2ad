// Waits until a near deadline in every way that the C library offers, and names each wait that ends too soon.
#define _GNU_SOURCE
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t held_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t held_lock = PTHREAD_RWLOCK_INITIALIZER;
static mtx_t held_mtx;
static pthread_t holder;
static sem_t semaphore;
static struct timespec due;
static int failures;

static void* hold(void* unused) {
  pthread_mutex_lock(&held_mutex);
  pthread_rwlock_wrlock(&held_lock);
  mtx_lock(&held_mtx);
  sem_post(&semaphore);
  pause();
  return unused;
}

static void set_deadline(clockid_t clock) {
  clock_gettime(clock, &due);
  due.tv_nsec += 5000000;
  due.tv_sec += due.tv_nsec / 1000000000;
  due.tv_nsec %= 1000000000;
}

static void require_reached(clockid_t clock, const char* call) {
  struct timespec now;
  clock_gettime(clock, &now);
  if (now.tv_sec > due.tv_sec || (now.tv_sec == due.tv_sec && now.tv_nsec >= due.tv_nsec)) return;
  fprintf(stderr, "too soon on clock %d: %s\n", clock, call);
  ++failures;
}

#define WAIT(call) (set_deadline(clock), (void)(call), require_reached(clock, #call))

static long await_timerfd(clockid_t clock) {
  const int timer = timerfd_create(clock, 0);
  long count = 0;
  timerfd_settime(timer, TFD_TIMER_ABSTIME, &(struct itimerspec){.it_value = due}, NULL);
  return read(timer, &count, sizeof count);
}

static int await_timer(clockid_t clock, const sigset_t* alarms) {
  timer_t timer;
  timer_create(clock, NULL, &timer);
  timer_settime(timer, TIMER_ABSTIME, &(struct itimerspec){.it_value = due}, NULL);
  return sigwaitinfo(alarms, NULL);
}

static void wait_on(clockid_t clock, const sigset_t* alarms) {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_condattr_t attributes;
  pthread_cond_t condition;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, clock);
  pthread_cond_init(&condition, &attributes);
  pthread_mutex_lock(&mutex);
  int word = 0;
  const int command = FUTEX_WAIT_BITSET | (clock == CLOCK_REALTIME ? FUTEX_CLOCK_REALTIME : 0);
  WAIT(pthread_cond_clockwait(&condition, &mutex, clock, &due));
  WAIT(pthread_cond_timedwait(&condition, &mutex, &due));
  WAIT(pthread_mutex_clocklock(&held_mutex, clock, &due));
  WAIT(pthread_rwlock_clockrdlock(&held_lock, clock, &due));
  WAIT(pthread_rwlock_clockwrlock(&held_lock, clock, &due));
  WAIT(pthread_clockjoin_np(holder, NULL, clock, &due));
  WAIT(sem_clockwait(&semaphore, clock, &due));
  WAIT(clock_nanosleep(clock, TIMER_ABSTIME, &due, NULL));
  WAIT(syscall(SYS_futex, &word, command, 0, &due, NULL, FUTEX_BITSET_MATCH_ANY));
  WAIT(await_timerfd(clock));
  WAIT(await_timer(clock, alarms));
  pthread_mutex_unlock(&mutex);
  pthread_cond_destroy(&condition);
}

int main(void) {
  sigset_t alarms;
  sigemptyset(&alarms);
  sigaddset(&alarms, SIGALRM);
  pthread_sigmask(SIG_BLOCK, &alarms, NULL);
  mtx_init(&held_mtx, mtx_timed);
  sem_init(&semaphore, 0, 0);
  pthread_create(&holder, NULL, hold, NULL);
  sem_wait(&semaphore);
  wait_on(CLOCK_REALTIME, &alarms);
  wait_on(CLOCK_MONOTONIC, &alarms);

  const clockid_t clock = CLOCK_REALTIME;
  mtx_t mutex;
  cnd_t condition;
  mtx_init(&mutex, mtx_plain);
  cnd_init(&condition);
  mtx_lock(&mutex);
  WAIT(cnd_timedwait(&condition, &mutex, &due));
  WAIT(mtx_timedlock(&held_mtx, &due));
  WAIT(pthread_mutex_timedlock(&held_mutex, &due));
  WAIT(pthread_rwlock_timedrdlock(&held_lock, &due));
  WAIT(pthread_rwlock_timedwrlock(&held_lock, &due));
  WAIT(pthread_timedjoin_np(holder, NULL, &due));
  WAIT(sem_timedwait(&semaphore, &due));
  return failures;
}
