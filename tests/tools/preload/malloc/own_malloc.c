// A program with an allocator of its own, which never reuses memory.
#include <stddef.h>
#include <string.h>

static long double heap[1 << 22];
static size_t used;

void* malloc(size_t size) {
  const size_t units = size / sizeof *heap + 2;
  long double* const header = heap + __sync_fetch_and_add(&used, units);
  *header = (long double)size;
  return header + 1;
}

void* calloc(size_t count, size_t size) { return malloc(count * size); }

void* realloc(void* block, size_t size) {
  const size_t old = block == NULL ? 0 : (size_t)((long double*)block)[-1];
  void* const moved = malloc(size);
  return old == 0 ? moved : memcpy(moved, block, old < size ? old : size);
}

void free(void* block) { (void)block; }

int main(void) { return malloc(100) == NULL; }
