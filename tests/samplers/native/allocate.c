// Allocates for a second of CPU time.

#include <stdlib.h>
#include <time.h>

__attribute__((noipa)) static void Allocate(void) {
  for (int i = 0; i < 1000; ++i) {
    void* volatile block = malloc(100000);
    free(block);
  }
}

int main(void) {
  while (clock() < CLOCKS_PER_SEC) Allocate();
  return 0;
}
