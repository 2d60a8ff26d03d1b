/* A program to profile: workload cpu|wall|lock|malloc. Each piece of work is a
 * function, and prints its name and what it has measured. */

#define _GNU_SOURCE
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define PIECE static __attribute__((noinline))

static void Require(int condition) {
  if (!condition) abort();
}

static int64_t Nanos(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Without stdio's buffers, which a small stack has no room for. */
static struct {
  const char* name;
  int64_t value;
} results[16];
static int result_count;

static void Report(const char* name, int64_t value) {
  const int index = __atomic_fetch_add(&result_count, 1, __ATOMIC_RELAXED);
  results[index].name = name;
  results[index].value = value;
}

static void PrintResults(void) {
  for (int i = 0; i < result_count; ++i)
    printf("%s %lld\n", results[i].name, (long long)results[i].value);
}

static pthread_t Start(void* (*function)(void*), size_t stack_bytes) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  if (stack_bytes != 0) pthread_attr_setstacksize(&attributes, stack_bytes);
  Require(pthread_create(&thread, &attributes, function, NULL) == 0);
  return thread;
}

/* CPU time, most of it in libc. */

static int Compare(const void* left, const void* right) {
  return strcmp(left, right);
}

static void SortNumbers(void) {
  static char numbers[500][24];
  for (int i = 0; i < 500; ++i)
    snprintf(numbers[i], sizeof numbers[i], "%g", i * 7919 % 1009 / 7.0);
  qsort(numbers, 500, sizeof numbers[0], Compare);
  void* volatile block = calloc(1, 20000);
  free(block);
}

static void Count(void) {
  for (volatile int i = 0; i < 100000; ++i) continue;
}

/* Seldom reads the CPU clock, for the reason that Cpu.java gives. */
static int64_t Burn(void (*work)(void)) {
  const int64_t start = Nanos(CLOCK_THREAD_CPUTIME_ID);
  for (int64_t left = 0;
       (left = start + 250000000 - Nanos(CLOCK_THREAD_CPUTIME_ID)) > 0;) {
    const int64_t end = Nanos(CLOCK_MONOTONIC) + left;
    while (Nanos(CLOCK_MONOTONIC) < end) work();
  }
  return Nanos(CLOCK_THREAD_CPUTIME_ID) - start;
}

/* The barrier prevents a tail call. */
#define BURN(work)              \
  Report(__func__, Burn(work)); \
  __asm__ volatile("" ::: "memory")

PIECE void InMain(void) { BURN(SortNumbers); }
PIECE void InExit(void) { BURN(SortNumbers); }

PIECE void InHandler(int signal) {
  (void)signal;
  BURN(Count);
}

PIECE void InKeyDestructor(void* value) {
  (void)value;
  BURN(Count);
}

PIECE void* InThread(void* unused) {
  pthread_key_t key;
  pthread_key_create(&key, InKeyDestructor);
  pthread_setspecific(key, &results);
  BURN(SortNumbers);
  return unused;
}

PIECE void* OnSmallestStack(void* unused) {
  BURN(Count);
  return unused;
}

static void UseCpu(void) {
  InMain();
  pthread_join(Start(InThread, 0), NULL);
  pthread_join(Start(OnSmallestStack, PTHREAD_STACK_MIN), NULL);
  signal(SIGUSR1, InHandler);
  raise(SIGUSR1);
  atexit(InExit);
}

/* Waits, which a signal would make fail. */

static const struct timespec kPause = {0, 600000000};
static int wakeup[2];

#define TIMED(statement)                          \
  const int64_t started = Nanos(CLOCK_MONOTONIC); \
  statement;                                      \
  Report(__func__, Nanos(CLOCK_MONOTONIC) - started)

PIECE void* InPoll(void* unused) {
  struct pollfd file = {.fd = wakeup[0], .events = POLLIN};
  TIMED(Require(poll(&file, 1, -1) == 1));
  return unused;
}

PIECE void* InCondition(void* unused) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
  const int64_t end = Nanos(CLOCK_REALTIME) + kPause.tv_nsec;
  const struct timespec deadline = {end / 1000000000, end % 1000000000};
  pthread_mutex_lock(&mutex);
  TIMED(pthread_cond_timedwait(&never, &mutex, &deadline));
  return unused;
}

PIECE void InSleep(void) {
  struct timespec left = kPause;
  TIMED(while (nanosleep(&left, &left) != 0) continue);
}

static void Wait(void) {
  Require(pipe(wakeup) == 0);
  const pthread_t threads[] = {Start(InPoll, 0), Start(InCondition, 0)};
  InSleep();
  Require(write(wakeup[1], "", 1) == 1);
  for (int i = 0; i < 2; ++i) pthread_join(threads[i], NULL);
}

/* Locks. */

static pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t checked;
static pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER;

PIECE void* ForPlain(void* unused) {
  TIMED(Require(pthread_mutex_lock(&plain) == 0));
  return unused;
}

PIECE void* ForChecked(void* unused) {
  TIMED(Require(pthread_mutex_lock(&checked) == 0));
  return unused;
}

PIECE void* ForShared(void* unused) {
  TIMED(Require(pthread_rwlock_rdlock(&shared) == 0));
  return unused;
}

/* musl counts a lock's waiters in one of its words. */
static void AwaitWaiter(const void* lock, int word) {
  while (((const volatile int*)lock)[word] == 0) usleep(1000);
}

static void Contend(void) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
  pthread_mutex_init(&checked, &attributes);
  pthread_mutex_lock(&plain);
  pthread_mutex_lock(&checked);
  pthread_rwlock_wrlock(&shared);
  const pthread_t threads[] = {Start(ForPlain, 0), Start(ForChecked, 0),
                               Start(ForShared, 0)};
  AwaitWaiter(&plain, 2);
  AwaitWaiter(&checked, 2);
  AwaitWaiter(&shared, 1);
  TIMED(usleep(100000));
  pthread_mutex_unlock(&plain);
  pthread_mutex_unlock(&checked);
  pthread_rwlock_unlock(&shared);
  for (int i = 0; i < 3; ++i) pthread_join(threads[i], NULL);
}

/* Memory: 100 blocks of 1000 bytes each. */

static void* volatile block;

#define ALLOCATE(expression)                          \
  for (int i = 0; i < 100; ++i) block = (expression); \
  Report(__func__, 100000);                           \
  Require(block != NULL)

static void* Aligned(void) {
  void* result = NULL;
  Require(posix_memalign(&result, 256, 1000) == 0);
  return result;
}

PIECE void ByMalloc(void) { ALLOCATE(malloc(1000)); }
PIECE void ByCalloc(void) { ALLOCATE(calloc(10, 100)); }
/* NOLINTNEXTLINE(bugprone-suspicious-realloc-usage): a failure aborts. */
PIECE void ByRealloc(void) { ALLOCATE(realloc(block, 1000)); }
PIECE void ByMemalign(void) { ALLOCATE(Aligned()); }

PIECE void ByStrdup(void) {
  static char text[1000];
  memset(text, 'a', 999);
  ALLOCATE(strdup(text));
}

static void Allocate(void) {
  ByMalloc();
  ByCalloc();
  ByRealloc();
  ByMemalign();
  ByStrdup();
}

int main(int argc, char** argv) {
  Require(argc == 2);
  atexit(PrintResults);
  if (strcmp(argv[1], "cpu") == 0) UseCpu();
  if (strcmp(argv[1], "wall") == 0) Wait();
  if (strcmp(argv[1], "lock") == 0) Contend();
  if (strcmp(argv[1], "malloc") == 0) Allocate();
  return 0;
}
