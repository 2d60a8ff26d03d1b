// Allocates for a second of CPU time.

#include <stdlib.h>
#include <time.h>

__attribute__((noipa)) static void Allocate(void) {
  // On a busy machine, a thread that often reads clock() misses its ticks.
  for (int i = 0; i < 100000; ++i) {
    void* volatile block = malloc(100000);
    free(block);
  }
}

int main(void) {
  while (clock() < CLOCKS_PER_SEC) Allocate();
  return 0;
}
