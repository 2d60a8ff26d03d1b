// Uses pthread locks in the way that its first argument names. Its malloc has a
// mutex, as other allocators do.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// NOLINTBEGIN(concurrency-*,bugprone-*,readability-*,misc-no-recursion)

#define EXPECT(condition) \
  ((condition) ? (void)0 : (fputs(#condition "\n", stderr), abort()))

static pthread_mutex_t heap = PTHREAD_MUTEX_INITIALIZER;
static int heap_is_locked;  // Only at first, and in the mode that is about it.
void* __libc_malloc(size_t size);

__attribute__((visibility("default"), noinline)) void* malloc(size_t size) {
  if (!__atomic_load_n(&heap_is_locked, __ATOMIC_RELAXED))
    return __libc_malloc(size);
  pthread_mutex_lock(&heap);
  void* const memory = __libc_malloc(size);
  pthread_mutex_unlock(&heap);
  return memory;
}

static void Allocate(void) {
  void* (*volatile allocate)(size_t) = malloc;
  free(allocate(100));
}

// Runs before the constructor of any library.
static void Early(void) {
  heap_is_locked = 1;
  Allocate();
  heap_is_locked = 0;
}
__attribute__((section(".preinit_array"),
               used)) static void (*early)(void) = Early;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t robust;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static const struct timespec kFar = {(time_t)1 << 32, 0};
// These are newer than the glibc that we link against.
typedef int (*ClockLock)(void*, clockid_t, const struct timespec*);
static ClockLock clock_lock, clock_read, clock_write;

static long long Nanos(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static pthread_t Spawn(void* (*function)(void*), void* argument) {
  pthread_t thread;
  EXPECT(pthread_create(&thread, NULL, function, argument) == 0);
  return thread;
}

static void MakeMutex(pthread_mutex_t* made, int type, int robustness) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_settype(&attributes, type);
  pthread_mutexattr_setrobust(&attributes, robustness);
  EXPECT(pthread_mutex_init(made, &attributes) == 0);
}

enum Hold { kMutex, kRead, kWrite, kMutexToTheEnd, kRobustAndDie };
static enum Hold hold;
static int hold_micros;
static long long held_until;  // The holder lets go no earlier.
static sem_t held, waiting, done;

static void* Holder(void* unused) {
  pthread_setname_np(pthread_self(), "fifteen letters");
  if (hold == kRead) pthread_rwlock_rdlock(&rwlock);
  if (hold == kWrite) pthread_rwlock_wrlock(&rwlock);
  if (hold == kRobustAndDie) pthread_mutex_lock(&robust);
  if (hold == kMutex || hold == kMutexToTheEnd) pthread_mutex_lock(&mutex);
  sem_post(&held);
  while (sem_wait(&waiting) != 0) {
  }
  usleep(hold_micros);
  held_until = Nanos(CLOCK_MONOTONIC);
  if (hold == kRobustAndDie) return unused;
  if (hold == kRead || hold == kWrite) pthread_rwlock_unlock(&rwlock);
  if (hold == kMutex) pthread_mutex_unlock(&mutex);
  while (sem_wait(&done) != 0) {
  }
  if (hold == kMutexToTheEnd) pthread_mutex_unlock(&mutex);
  return unused;
}

// Defines a function that makes one call, and returns how long that took.
#define SITE(name, call, result, after)                   \
  __attribute__((noinline)) static long long name(void) { \
    const long long start = Nanos(CLOCK_MONOTONIC);       \
    errno = EDOM;                                         \
    EXPECT(call == result && errno == EDOM);              \
    const long long end = Nanos(CLOCK_MONOTONIC);         \
    after;                                                \
    return end - start;                                   \
  }
#define MUTEX_SITE(name, call) SITE(name, call, 0, pthread_mutex_unlock(&mutex))
#define RWLOCK_SITE(name, call) \
  SITE(name, call, 0, pthread_rwlock_unlock(&rwlock))

enum { kTimeoutNanos = 30000000 };

static const struct timespec* Soon(void) {
  static struct timespec soon;
  const long long nanos = Nanos(CLOCK_REALTIME) + kTimeoutNanos;
  soon = (struct timespec){nanos / 1000000000, nanos % 1000000000};
  return &soon;
}

// clang-format off
MUTEX_SITE(Mutex, pthread_mutex_lock(&mutex))
MUTEX_SITE(TimedMutex, pthread_mutex_timedlock(&mutex, &kFar))
MUTEX_SITE(ClockMutex, clock_lock(&mutex, CLOCK_MONOTONIC, &kFar))
RWLOCK_SITE(Read, pthread_rwlock_rdlock(&rwlock))
RWLOCK_SITE(TimedRead, pthread_rwlock_timedrdlock(&rwlock, &kFar))
RWLOCK_SITE(ClockRead, clock_read(&rwlock, CLOCK_MONOTONIC, &kFar))
RWLOCK_SITE(Write, pthread_rwlock_wrlock(&rwlock))
RWLOCK_SITE(TimedWrite, pthread_rwlock_timedwrlock(&rwlock, &kFar))
RWLOCK_SITE(ClockWrite, clock_write(&rwlock, CLOCK_MONOTONIC, &kFar))
RWLOCK_SITE(WriteAfterRead, pthread_rwlock_wrlock(&rwlock))
SITE(MutexTimeout, pthread_mutex_timedlock(&mutex, Soon()), ETIMEDOUT, (void)0)
SITE(RobustMutex, pthread_mutex_lock(&robust), EOWNERDEAD,
     (pthread_mutex_consistent(&robust), pthread_mutex_unlock(&robust)))

// Waits until `millis` have passed in `site`, then prints its name, the lock's
// address, and the least and the most nanoseconds that it can have waited. A
// preemption after a wait adds only to the most.
static void Contend(const char* name, long long (*site)(void), enum Hold how,
                    void* lock, int millis) {
  // clang-format on
  long long least = 0;
  long long most = 0;
  hold = how;
  while (least < millis * 1000000LL) {
    const pthread_t holder = Spawn(Holder, NULL);
    while (sem_wait(&held) != 0) {
    }
    sem_post(&waiting);
    const long long start = Nanos(CLOCK_MONOTONIC);
    most += site();
    if (how != kRobustAndDie) sem_post(&done);
    pthread_join(holder, NULL);
    if (how == kMutexToTheEnd)
      least += kTimeoutNanos;
    else if (held_until > start)
      least += held_until - start;
  }
  printf("%s %lld %lld %lld\n", name, (long long)(intptr_t)lock, least, most);
  fflush(stdout);
}
#define CONTEND(site, how, lock) Contend(#site, site, how, &lock, 200)

static void Kinds(void) {
  MakeMutex(&robust, PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ROBUST);
  CONTEND(Mutex, kMutex, mutex);
  CONTEND(TimedMutex, kMutex, mutex);
  CONTEND(ClockMutex, kMutex, mutex);
  CONTEND(MutexTimeout, kMutexToTheEnd, mutex);
  CONTEND(RobustMutex, kRobustAndDie, robust);
  CONTEND(Read, kWrite, rwlock);
  CONTEND(TimedRead, kWrite, rwlock);
  CONTEND(ClockRead, kWrite, rwlock);
  CONTEND(Write, kWrite, rwlock);
  CONTEND(TimedWrite, kWrite, rwlock);
  CONTEND(ClockWrite, kWrite, rwlock);
  CONTEND(WriteAfterRead, kRead, rwlock);
}

static void Brief(void) {
  hold_micros = 2000;
  Contend("Mutex", Mutex, kMutex, &mutex, 800);
  while (Nanos(CLOCK_THREAD_CPUTIME_ID) < 200000000) {
    for (volatile int i = 0; i < 5000000; ++i) {
    }
  }
}

// It runs before the child has a recording of its own.
static void WaitInForkHandler(void) {
  pthread_mutex_lock(&mutex);
  MutexTimeout();
  pthread_mutex_unlock(&mutex);
}

static void Fork(void) {
  pthread_atfork(NULL, NULL, WaitInForkHandler);
  const pid_t child = fork();
  if (child != 0) {
    int status = -1;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
    printf("%d\n", child);
  }
  CONTEND(Mutex, kMutex, mutex);
}

static void* LockAndDie(void* lock) {
  pthread_mutex_lock(lock);
  return NULL;
}

static void Results(void) {
  const struct timespec bad = {0, -1};
  errno = EDOM;
  MakeMutex(&mutex, PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_STALLED);
  EXPECT(clock_lock(&mutex, CLOCK_THREAD_CPUTIME_ID, &kFar) == EINVAL);
  EXPECT(pthread_mutex_lock(&mutex) == 0);
  EXPECT(pthread_mutex_lock(&mutex) == EDEADLK);
  EXPECT(pthread_mutex_timedlock(&mutex, &kFar) == EDEADLK);
  EXPECT(pthread_mutex_unlock(&mutex) == 0);

  MakeMutex(&mutex, PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_STALLED);
  for (int i = 0; i < 2; ++i) EXPECT(pthread_mutex_lock(&mutex) == 0);
  for (int i = 0; i < 2; ++i) EXPECT(pthread_mutex_unlock(&mutex) == 0);
  EXPECT(pthread_mutex_unlock(&mutex) == EPERM);

  EXPECT(pthread_rwlock_timedrdlock(&rwlock, &bad) == EINVAL);
  EXPECT(pthread_rwlock_wrlock(&rwlock) == 0);
  EXPECT(pthread_rwlock_wrlock(&rwlock) == EDEADLK);
  EXPECT(pthread_rwlock_rdlock(&rwlock) == EDEADLK);
  EXPECT(errno == EDOM);

  MakeMutex(&robust, PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_ROBUST);
  for (int i = 0; i < 2; ++i) EXPECT(pthread_mutex_lock(&robust) == 0);
  for (int i = 0; i < 2; ++i) EXPECT(pthread_mutex_unlock(&robust) == 0);
  pthread_join(Spawn(LockAndDie, &robust), NULL);
  EXPECT(pthread_mutex_lock(&robust) == EOWNERDEAD);
  EXPECT(pthread_mutex_unlock(&robust) == 0);
  for (int i = 0; i < 3; ++i)
    EXPECT(pthread_mutex_lock(&robust) == ENOTRECOVERABLE);
}

static volatile int allocations;

__attribute__((noinline)) static void Descend(int depth) {
  if (depth > 0)
    Descend(depth - 1);
  else
    Allocate();
  if (depth == 0) ++allocations;
  __asm__ volatile("" ::: "memory");
}

static void* Small(void* unused) {
  pthread_setname_np(pthread_self(), "small");
  while (allocations >= 0 && sem_trywait(&done) != 0) Descend(100);
  return unused;
}

static void Malloc(void) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 20480);
  pthread_t thread;
  EXPECT(pthread_create(&thread, &attributes, Small, NULL) == 0);
  while (allocations == 0) usleep(1000);
  __atomic_store_n(&heap_is_locked, 1, __ATOMIC_RELAXED);
  for (int i = 0; i < 20; ++i) {
    pthread_mutex_lock(&heap);
    usleep(20000);
    pthread_mutex_unlock(&heap);
    usleep(2000);
  }
  sem_post(&done);
  pthread_join(thread, NULL);
}

// Until a thread sleeps on it, glibc's word for a locked mutex is 1.
static void AwaitWaiter(void) {
  while (__atomic_load_n(&mutex.__data.__lock, __ATOMIC_RELAXED) != 2)
    usleep(1000);
}

// Locking is no cancellation point, so this must get the mutex and release it.
static void* Cancelled(void* unused) {
  pthread_cancel(pthread_self());
  pthread_mutex_lock(&mutex);
  pthread_mutex_unlock(&mutex);
  pthread_testcancel();
  return unused;
}

static void* CancelledAtOnce(void* unused) {
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  pthread_mutex_lock(&mutex);
  pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, NULL);
  return unused;
}

static void Leave(int number) { _exit(number == SIGALRM ? 0 : 1); }

static void Interrupt(void) {
  pthread_mutex_lock(&mutex);
  pthread_t thread = Spawn(Cancelled, NULL);
  AwaitWaiter();
  pthread_mutex_unlock(&mutex);
  pthread_join(thread, NULL);

  pthread_mutex_lock(&mutex);
  thread = Spawn(CancelledAtOnce, NULL);
  AwaitWaiter();
  pthread_cancel(thread);
  pthread_join(thread, NULL);

  signal(SIGALRM, Leave);
  ualarm(50000, 0);
  pthread_mutex_lock(&mutex);
  abort();
}

int main(int argc, char** argv) {
  *(void**)&clock_lock = dlsym(RTLD_DEFAULT, "pthread_mutex_clocklock");
  *(void**)&clock_read = dlsym(RTLD_DEFAULT, "pthread_rwlock_clockrdlock");
  *(void**)&clock_write = dlsym(RTLD_DEFAULT, "pthread_rwlock_clockwrlock");
  sem_init(&held, 0, 0);
  sem_init(&waiting, 0, 0);
  sem_init(&done, 0, 0);
  hold_micros = 40000;
#define MODE(name, function) \
  if (argc > 1 && strcmp(argv[1], name) == 0) return function(), 0
  MODE("kinds", Kinds);
  MODE("brief", Brief);
  MODE("fork", Fork);
  MODE("results", Results);
  MODE("malloc", Malloc);
  MODE("interrupt", Interrupt);
  return 2;
}

// NOLINTEND(concurrency-*,bugprone-*,readability-*,misc-no-recursion)
