// Interposes jemalloc's own interface. Some libraries use these functions
// whenever a weak reference finds them, as BoringSSL does with sdallocx, so
// each also works without jemalloc.
#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "tools/preload/malloc/interpose.h"

namespace jfrw::interposers {
namespace {

// The flags that MALLOCX_LG_ALIGN and MALLOCX_ZERO make.
constexpr int kLogAlignment = 0x3F;
constexpr int kZero = 0x40;

void* PlainMallocx(size_t size, int flags) {
  const size_t alignment = size_t{1} << (flags & kLogAlignment);
  void* const block = alignment == 1 ? malloc(size) : memalign(alignment, size);
  if (block != nullptr && (flags & kZero) != 0)
    std::memset(block, 0, malloc_usable_size(block));
  return block;
}

void* PlainRallocx(void* block, size_t size, int flags) {
  void* const moved = PlainMallocx(size, flags);
  if (moved == nullptr) return nullptr;
  std::memcpy(moved, block, std::min(size, malloc_usable_size(block)));
  free(block);
  return moved;
}

template <typename... Rest>
size_t UsableSize(void* block, Rest... /*unused*/) {
  return malloc_usable_size(block);
}

constinit Allocator<size_t, int> next_mallocx{"mallocx", PlainMallocx};
constinit Reallocator<int> next_rallocx{"rallocx", PlainRallocx};
constinit Next<size_t, void*, size_t, size_t, int> next_xallocx{"xallocx",
                                                                UsableSize};
constinit Next<size_t, void*, int> next_sallocx{"sallocx", UsableSize};
constinit Deallocator<int> next_dallocx{"dallocx",
                                        [](void* block, int) { free(block); }};
constinit Deallocator<size_t, int> next_sdallocx{
    "sdallocx", [](void* block, size_t, int) { free(block); }};

[[gnu::constructor]] void LookUpJemalloc() {
  LookUpNow(next_mallocx, next_rallocx, next_xallocx, next_sallocx,
            next_dallocx, next_sdallocx);
}

}  // namespace

// NOLINTBEGIN(readability-*): jemalloc's names.
extern "C" {

JFRW_EXPORT void* mallocx(size_t size, int flags) {
  return next_mallocx.Call(size, size, flags);
}

JFRW_EXPORT void* rallocx(void* block, size_t size, int flags) {
  if (next_rallocx.Get() == PlainRallocx)
    return PlainRallocx(block, size, flags);
  return next_rallocx.Call(block, size, flags);
}

// Resizes in place. If the size changes, that counts as a realloc.
JFRW_EXPORT size_t xallocx(void* block, size_t size, size_t extra, int flags) {
  const size_t before = next_sallocx.Get()(block, flags);
  const size_t after = next_xallocx.Get()(block, size, extra, flags);
  if (after == before) return after;
  ReportFree(block);
  if (this_thread.counter.Count(after))
    ReportAllocation(block, Weigh(after), Caller());
  return after;
}

// Only so that it never gets a block of PlainMallocx() in a jemalloc that was
// loaded later.
JFRW_EXPORT size_t sallocx(void* block, int flags) {
  return next_sallocx.Get()(block, flags);
}

JFRW_EXPORT void dallocx(void* block, int flags) {
  next_dallocx.Call(block, flags);
}

JFRW_EXPORT void sdallocx(void* block, size_t size, int flags) {
  next_sdallocx.Call(block, size, flags);
}

}  // extern "C"
// NOLINTEND(readability-*)

}  // namespace jfrw::interposers
