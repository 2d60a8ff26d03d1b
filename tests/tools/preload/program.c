// Does one thing that is hard on a profiler, chosen by its first argument.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// NOLINTBEGIN(concurrency-mt-unsafe,*vfork,bugprone-*)

#define EXPECT(condition) \
  ((condition) ? (void)0 : (fputs(#condition "\n", stderr), abort()))

static long long Micros(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

static long long CpuMicros(void) { return Micros(CLOCK_THREAD_CPUTIME_ID); }

// Seldom reads its CPU clock: on a busy machine that gets a thread preempted
// just before the ticks that would sample it.
__attribute__((noinline)) static void Burn(long long micros) {
  const long long end = CpuMicros() + micros;
  for (long long left = micros; left > 0; left = end - CpuMicros()) {
    const long long until = Micros(CLOCK_MONOTONIC) + left;
    while (Micros(CLOCK_MONOTONIC) < until) {
    }
  }
}

static void Work(void) { Burn(100000); }

static void Reap(pid_t child) {
  int status = -1;
  EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

static pthread_t Spawn(void* (*function)(void*), void* argument) {
  pthread_t thread;
  EXPECT(pthread_create(&thread, NULL, function, argument) == 0);
  return thread;
}

// Ends in one of the three ways, and leaves its CPU time in `argument`.
static void* Brief(void* argument) {
  long long* const micros = argument;
  const long long way = *micros % 3;
  pthread_setname_np(pthread_self(), "brief");
  Burn(*micros);
  *micros = CpuMicros();
  if (way == 1) pthread_exit(NULL);
  if (way == 2) pthread_cancel(pthread_self());
  pthread_testcancel();
  return NULL;
}

static void BriefThreads(void) {
  long long total = 0;
  for (int i = 0; i < 1500; ++i) {
    long long micros = 500 + i * 7919 % (i % 4 == 0 ? 24500 : 2500);
    pthread_join(Spawn(Brief, &micros), NULL);
    total += micros;
  }
  printf("%lld\n", total);
}

static void* Blocking(void* unused) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, NULL);
  Work();
  return unused;
}

static void BlockSignals(void) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  pthread_join(Spawn(Blocking, NULL), NULL);
  // It would end the process if a thread of the profiler took it.
  kill(getpid(), SIGRTMIN);
  Work();
  int taken = 0;
  EXPECT(sigwait(&all, &taken) == 0 && taken == SIGRTMIN);
}

static void ResetSignals(void) {
  struct sigaction action;
  memset(&action, 0, sizeof action);
  for (int i = 1; i < NSIG; ++i) sigaction(i, &action, NULL);
  Work();
  for (int i = 1; i < NSIG; ++i) signal(i, SIG_DFL);
  Work();
}

static volatile sig_atomic_t handled;
static void Count(int number) { handled += number > 0; }

static void HandleSignals(void) {
  for (int i = SIGRTMIN; i <= SIGRTMAX; ++i)
    EXPECT(signal(i, Count) == SIG_DFL);
  Work();
  for (int i = SIGRTMIN; i <= SIGRTMAX; ++i) raise(i);
  EXPECT(handled == SIGRTMAX - SIGRTMIN + 1);
}

static void CloseDescriptors(void) {
  Work();
  for (int fd = 3; fd < 600; ++fd) close(fd);
  const int own = open("own", O_RDWR | O_CREAT, 0600);
  for (int fd = own + 1; fd < 600; ++fd) dup2(own, fd);
  Work();
}

static void* Outlive(void* unused) {
  Work();
  puts("last");  // Only exit() flushes it.
  return unused;
}

static void MainLeaves(void) {
  Spawn(Outlive, NULL);
  pthread_exit(NULL);
}

static void ExitAtOnce(void) {
  Work();
  _Exit(0);
}

static void* Allocate(void* unused) {
  for (;;) {
    void* volatile memory = malloc(100000);
    free(memory);
    pthread_testcancel();
  }
  return unused;
}

static void Leave(int number) { _exit(number == SIGALRM ? 0 : 1); }

static void ExitInHandler(void) {
  Work();
  signal(SIGALRM, Leave);
  ualarm(10000, 0);
  Allocate(NULL);
}

static void Vfork(void) {
  const pid_t child = vfork();
  if (child == 0) _exit(0);
  Reap(child);
  Work();
}

static void MissingCommand(void) {
  Work();
  execlp("no such command", "x", (char*)NULL);
  execl("/no such command", "x", (char*)NULL);
  Work();
}

static void FailedExec(void) {
  Work();
  execl("/", "x", (char*)NULL);
  Work();
}

static void Exec(void) {
  EXPECT(chdir("/") == 0);
  execle("/proc/self/exe", "program", "work", (char*)NULL, environ);
  abort();
}

static void WorkAndExec(void) {
  Work();
  Exec();
}

static void Workers(void) {
  const pthread_t busy = Spawn(Allocate, NULL);
  for (int i = 0; i < 5; ++i) {
    const pid_t child = fork();
    if (child == 0) ExitAtOnce();
    printf("%d\n", child);
    Reap(child);
  }
  pthread_cancel(busy);
  pthread_join(busy, NULL);
  Work();
}

// Prints the CPU time that they spend in Burn().
static void BriefChildren(void) {
  long long total = 0;
  for (int i = 0; i < 200; ++i) {
    const long long micros = 500 + i * 7919 % 19000;
    const pid_t child = fork();
    if (child == 0) Burn(micros), _exit(0);
    Reap(child);
    total += micros;
  }
  printf("%lld\n", total);
}

static void Daemon(void) {
  Work();
  EXPECT(daemon(0, 1) == 0);
  printf("%d\n", getpid());
  fflush(stdout);
  Work();
  Work();
}

static void Idle(void) {
  Work();
  sleep(3);
  Work();
}

int main(int argc, char** argv) {
#define MODE(name, function) \
  if (argc > 1 && strcmp(argv[1], name) == 0) return function(), 0
  MODE("work", Work);
  MODE("brief", BriefThreads);
  MODE("block", BlockSignals);
  MODE("reset", ResetSignals);
  MODE("handle", HandleSignals);
  MODE("close", CloseDescriptors);
  MODE("main-leaves", MainLeaves);
  MODE("_Exit", ExitAtOnce);
  MODE("exit-in-handler", ExitInHandler);
  MODE("vfork", Vfork);
  MODE("missing-command", MissingCommand);
  MODE("failed-exec", FailedExec);
  MODE("exec", Exec);
  MODE("workers", Workers);
  MODE("brief-children", BriefChildren);
  MODE("work-exec", WorkAndExec);
  MODE("daemon", Daemon);
  MODE("idle", Idle);
  return 2;
}

// NOLINTEND(concurrency-mt-unsafe,*vfork,bugprone-*)
