// Prints the process's CPU nanoseconds for many pairs of malloc and free. It
// keeps 1,024 blocks of 16 to 512 bytes, and replaces the oldest.
// Usage: malloc_loop PAIRS
#define _POSIX_C_SOURCE 200809L  // NOLINT(readability-identifier-naming)
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double CpuNanos(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char** argv) {
  static void* volatile blocks[1024];
  const long pairs = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
  const double start = CpuNanos();
  if (pairs <= 0) return 2;
  for (long i = 0; i < pairs; ++i) {
    free(blocks[i % 1024]);
    blocks[i % 1024] = malloc(16 + i % 32 * 16);
  }
  printf("nanos=%.0f\n", CpuNanos() - start);
  return 0;
}
