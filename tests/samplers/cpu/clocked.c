// Usage: clocked MODE [COMMAND...]
//
// A program for event=cpu-clock. Each mode prints "cpu=NANOSECONDS".
//
//   user      Spins for half a second
//   kernel    Spends half a second reading /dev/zero
//   crowd     Spins on 100 threads at once, and prints "next_fd=NUMBER"
//   exec      Becomes itself, without a profiler
//   forbid    Runs COMMAND with perf_event_open refused
//   limit     Runs COMMAND with 64 descriptors at most

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { kCrowd = 100, kMillisecond = 1000000 };

static pthread_barrier_t together;
static long long crowd_cpu;

static long long Cpu(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static __attribute__((noinline)) void Spin(int millis) {
  for (const long long end = Cpu() + 1LL * millis * kMillisecond; Cpu() < end;)
    for (int i = 0; i < 1000000; ++i) __asm__ volatile("");
}

static __attribute__((noinline)) void ReadZeros(int millis) {
  static char buffer[4 << 20];
  const int zeros = open("/dev/zero", O_RDONLY);
  for (const long long end = Cpu() + 1LL * millis * kMillisecond; Cpu() < end;)
    if (read(zeros, buffer, sizeof buffer) < 0) abort();
}

static void* JoinCrowd(void* unused) {
  pthread_setname_np(pthread_self(), "member");
  pthread_barrier_wait(&together);
  pthread_barrier_wait(&together);
  Spin(10);
  __sync_fetch_and_add(&crowd_cpu, Cpu());
  return unused;
}

static long long Crowd(void) {
  pthread_t threads[kCrowd];
  pthread_barrier_init(&together, NULL, kCrowd + 1);
  for (int i = 0; i < kCrowd; ++i)
    if (pthread_create(&threads[i], NULL, JoinCrowd, NULL) != 0) abort();
  pthread_barrier_wait(&together);
  printf("next_fd=%d\n", dup(STDIN_FILENO));
  pthread_barrier_wait(&together);
  for (int i = 0; i < kCrowd; ++i) pthread_join(threads[i], NULL);
  return crowd_cpu;
}

static void ForbidPerf(void) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) {
    abort();
  }
}

// By system call, so that the preloaded library cannot stop its events first.
static void BecomeSelf(char* program) {
  char* arguments[] = {program, "none", NULL};
  char* environment[] = {NULL};
  Spin(5);
  syscall(SYS_execve, program, arguments, environment);
  abort();
}

int main(int argc, char** argv) {
  const long long before = Cpu();
  const char* const mode = argc > 1 ? argv[1] : "";
  const struct rlimit few = {64, 64};
  if (strcmp(mode, "forbid") == 0) ForbidPerf();
  if (strcmp(mode, "limit") == 0) setrlimit(RLIMIT_NOFILE, &few);
  if (argc > 2) return execvp(argv[2], argv + 2);
  if (strcmp(mode, "user") == 0) Spin(500);
  if (strcmp(mode, "kernel") == 0) ReadZeros(500);
  if (strcmp(mode, "exec") == 0) BecomeSelf(argv[0]);
  printf("cpu=%lld\n", strcmp(mode, "crowd") == 0 ? Crowd() : Cpu() - before);
  return 0;
}
