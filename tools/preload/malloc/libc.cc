// Interposes the C library's allocation functions. Its others, such as strdup
// and getline, call these.
#include <malloc.h>

#include <cerrno>
#include <cstdlib>

#include "tools/preload/malloc/interpose.h"

namespace jfrw::interposers {
namespace {

// Before glibc 2.34, dlsym() calls calloc, and uses a static buffer if that
// fails. So no block has to come from anywhere but the real allocator.
template <typename... Arguments>
void* Fail(Arguments... /*unused*/) {
  errno = ENOMEM;
  return nullptr;
}

template <typename... Rest>
void PlainFree(void* block, Rest... /*unused*/) {
  free(block);
}

constinit Allocator<size_t> next_malloc{"malloc", Fail};
constinit Allocator<size_t, size_t> next_calloc{"calloc", Fail};
constinit Allocator<size_t, size_t> next_aligned_alloc{"aligned_alloc", Fail};
constinit Allocator<size_t, size_t> next_memalign{"memalign", Fail};
constinit Allocator<size_t> next_valloc{"valloc", Fail};
constinit Allocator<size_t> next_pvalloc{"pvalloc", Fail};
constinit Reallocator<> next_realloc{"realloc", Fail};
constinit Deallocator<> next_free{"free", [](void*) {}};
constinit Deallocator<size_t> next_free_sized{"free_sized", PlainFree};
constinit Deallocator<size_t, size_t> next_free_aligned_sized{
    "free_aligned_sized", PlainFree};
constinit Next<int, void**, size_t, size_t> next_posix_memalign{
    "posix_memalign", [](void**, size_t, size_t) { return ENOMEM; }};

// posix_memalign in the shape of the others. No library has its name.
constinit Allocator<size_t, size_t, int*> adapted_posix_memalign{
    "jfrw_posix_memalign", [](size_t alignment, size_t size, int* error) {
      void* block = nullptr;
      *error = next_posix_memalign.Get()(&block, alignment, size);
      return *error == 0 ? block : nullptr;
    }};

// The first of the constructors, since the others' failed lookups allocate.
[[gnu::constructor(101)]] void LookUpLibc() {
  LookUpNow(next_calloc, next_malloc, next_free, next_realloc,
            next_aligned_alloc, next_memalign, next_valloc, next_pvalloc,
            next_posix_memalign, adapted_posix_memalign, next_free_sized,
            next_free_aligned_sized);
}

}  // namespace

// NOLINTBEGIN(readability-*): libc's names.
extern "C" {

JFRW_EXPORT void* malloc(size_t size) noexcept {
  return next_malloc.Call(size, size);
}

// If the product overflows, the call fails and nothing is recorded.
JFRW_EXPORT void* calloc(size_t count, size_t size) noexcept {
  return next_calloc.Call(count * size, count, size);
}

JFRW_EXPORT void* aligned_alloc(size_t alignment, size_t size) noexcept {
  return next_aligned_alloc.Call(size, alignment, size);
}

JFRW_EXPORT void* memalign(size_t alignment, size_t size) noexcept {
  return next_memalign.Call(size, alignment, size);
}

JFRW_EXPORT void* valloc(size_t size) noexcept {
  return next_valloc.Call(size, size);
}

JFRW_EXPORT void* pvalloc(size_t size) noexcept {
  return next_pvalloc.Call(size, size);
}

JFRW_EXPORT int posix_memalign(void** result, size_t alignment,
                               size_t size) noexcept {
  int error = 0;
  void* const block =
      adapted_posix_memalign.Call(size, alignment, size, &error);
  if (error == 0) *result = block;
  return error;
}

JFRW_EXPORT void* realloc(void* block, size_t size) noexcept {
  return next_realloc.Call(block, size);
}

JFRW_EXPORT void* reallocarray(void* block, size_t count,
                               size_t size) noexcept {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) return Fail();
  return realloc(block, bytes);
}

JFRW_EXPORT void free(void* block) noexcept { next_free.Call(block); }

JFRW_EXPORT void free_sized(void* block, size_t size) noexcept {
  next_free_sized.Call(block, size);
}

JFRW_EXPORT void free_aligned_sized(void* block, size_t alignment,
                                    size_t size) noexcept {
  next_free_aligned_sized.Call(block, alignment, size);
}

}  // extern "C"
// NOLINTEND(readability-*)

}  // namespace jfrw::interposers
