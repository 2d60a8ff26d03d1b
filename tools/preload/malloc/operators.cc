// Interposes every form of operator new and delete, for the allocators whose
// forms do not call malloc and free.
//
// A C program has no next definition, and may still load C++ code that then
// calls ours. For that, the substitutes do what the standard's defaults do.
#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <new>
#include <type_traits>

#include "tools/preload/malloc/interpose.h"

using Alignment = std::align_val_t;
using NoThrow = const std::nothrow_t&;

namespace jfrw::interposers {
namespace {

// Null if it is in none.
const void* LibraryOf(const void* address) {
  Dl_info library{};
  return dladdr(address, &library) != 0 ? library.dli_fbase : nullptr;
}

bool IsOurs(const void* address) {
  return LibraryOf(address) == LibraryOf(&sampled_blocks);
}

// `name` in the C++ runtime that the code at `caller` uses, or null.
void* FindInRuntime(const char* name, uintptr_t caller) {
  Dl_info calling{};
  dladdr(reinterpret_cast<const void*>(caller), &calling);
  for (const char* const library :
       {calling.dli_fname, "libstdc++.so.6", "libc++.so.1"}) {
    void* const handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) continue;
    void* const function = dlsym(handle, name);
    dlclose(handle);
    if (function != nullptr && !IsOurs(function)) return function;
  }
  return nullptr;
}

// Whether the program has an operator new of its own.
constinit bool is_new_replaced = false;

template <bool kIsAligned, typename... Rest>
[[gnu::always_inline]] inline void* Allocate(const char* name, size_t alignment,
                                             size_t size, Rest... rest) {
  const size_t bytes = std::max<size_t>(size, 1);
  this_thread.outer_caller = Caller();
  void* const block = kIsAligned ? memalign(alignment, bytes) : malloc(bytes);
  this_thread.outer_caller = 0;
  if (block != nullptr) return block;
  // Only the runtime can call the new_handler and throw bad_alloc.
  if (void* const function = FindInRuntime(name, Caller()))
    return reinterpret_cast<void* (*)(size_t, Rest...)>(function)(size,
                                                                  rest...);
  if constexpr (!(std::is_same_v<Rest, NoThrow> || ...)) std::abort();
  return nullptr;
}

void* New(size_t size) { return Allocate<false>("_Znwm", 0, size); }

void* New(size_t size, NoThrow tag) {
  if (is_new_replaced) return operator new(size);
  return Allocate<false, NoThrow>("_ZnwmRKSt9nothrow_t", 0, size, tag);
}

void* New(size_t size, Alignment alignment) {
  return Allocate<true>("_ZnwmSt11align_val_t", static_cast<size_t>(alignment),
                        size, alignment);
}

void* New(size_t size, Alignment alignment, NoThrow tag) {
  return Allocate<true, Alignment, NoThrow>(
      "_ZnwmSt11align_val_tRKSt9nothrow_t", static_cast<size_t>(alignment),
      size, alignment, tag);
}

template <typename... Rest>
void* NewArray(size_t size, Rest... rest) {
  return operator new(size, rest...);
}

template <typename... Rest>
void Free(void* block, Rest... /*unused*/) {
  free(block);
}

constinit Allocator<size_t> new_plain{"_Znwm", New};
constinit Allocator<size_t, NoThrow> new_nothrow{"_ZnwmRKSt9nothrow_t", New};
constinit Allocator<size_t, Alignment> new_aligned{"_ZnwmSt11align_val_t", New};
constinit Allocator<size_t, Alignment, NoThrow> new_aligned_nothrow{
    "_ZnwmSt11align_val_tRKSt9nothrow_t", New};
constinit Allocator<size_t> new_array{"_Znam", NewArray};
constinit Allocator<size_t, NoThrow> new_array_nothrow{"_ZnamRKSt9nothrow_t",
                                                       NewArray};
constinit Allocator<size_t, Alignment> new_array_aligned{"_ZnamSt11align_val_t",
                                                         NewArray};
constinit Allocator<size_t, Alignment, NoThrow> new_array_aligned_nothrow{
    "_ZnamSt11align_val_tRKSt9nothrow_t", NewArray};

constinit Deallocator<> delete_plain{"_ZdlPv", Free};
constinit Deallocator<size_t> delete_sized{
    "_ZdlPvm", [](void* block, size_t) { operator delete(block); }};
constinit Deallocator<NoThrow> delete_nothrow{
    "_ZdlPvRKSt9nothrow_t",
    [](void* block, NoThrow) { operator delete(block); }};
constinit Deallocator<Alignment> delete_aligned{"_ZdlPvSt11align_val_t", Free};
constinit Deallocator<size_t, Alignment> delete_aligned_sized{
    "_ZdlPvmSt11align_val_t", [](void* block, size_t, Alignment alignment) {
      operator delete(block, alignment);
    }};
constinit Deallocator<Alignment, NoThrow> delete_aligned_nothrow{
    "_ZdlPvSt11align_val_tRKSt9nothrow_t",
    [](void* block, Alignment alignment, NoThrow) {
      operator delete(block, alignment);
    }};
constinit Deallocator<> delete_array{
    "_ZdaPv", [](void* block) { operator delete(block); }};
constinit Deallocator<size_t> delete_array_sized{
    "_ZdaPvm", [](void* block, size_t) { operator delete[](block); }};
constinit Deallocator<NoThrow> delete_array_nothrow{
    "_ZdaPvRKSt9nothrow_t",
    [](void* block, NoThrow) { operator delete[](block); }};
constinit Deallocator<Alignment> delete_array_aligned{
    "_ZdaPvSt11align_val_t", [](void* block, Alignment alignment) {
      operator delete(block, alignment);
    }};
constinit Deallocator<size_t, Alignment> delete_array_aligned_sized{
    "_ZdaPvmSt11align_val_t", [](void* block, size_t, Alignment alignment) {
      operator delete[](block, alignment);
    }};
constinit Deallocator<Alignment, NoThrow> delete_array_aligned_nothrow{
    "_ZdaPvSt11align_val_tRKSt9nothrow_t",
    [](void* block, Alignment alignment, NoThrow) {
      operator delete[](block, alignment);
    }};

[[gnu::constructor]] void LookUpOperators() {
  LookUpNow(delete_plain, delete_sized, delete_nothrow, delete_aligned,
            delete_aligned_sized, delete_aligned_nothrow, delete_array,
            delete_array_sized, delete_array_nothrow, delete_array_aligned,
            delete_array_aligned_sized, delete_array_aligned_nothrow);
  is_new_replaced = new_plain.Get() == new_plain.substitute() &&
                    !IsOurs(dlsym(RTLD_DEFAULT, "_Znwm"));
  // A runtime's forms may call the program's own, and those may return part of
  // a block that was counted.
  const bool is_allocators =
      LibraryOf(reinterpret_cast<const void*>(new_plain.Get())) ==
      LibraryOf(dlsym(RTLD_NEXT, "malloc"));
  const auto prepare = [&](auto&... forms) {
    LookUpNow(forms...);
    if (!is_allocators) (forms.NeverCount(), ...);
  };
  prepare(new_plain, new_nothrow, new_aligned, new_aligned_nothrow, new_array,
          new_array_nothrow, new_array_aligned, new_array_aligned_nothrow);
}

}  // namespace
}  // namespace jfrw::interposers

using namespace jfrw::interposers;  // NOLINT(google-build-using-namespace)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
JFRW_EXPORT void* operator new(size_t size) {
  return new_plain.Call(size, size);
}
JFRW_EXPORT void* operator new(size_t size, NoThrow tag) noexcept {
  return new_nothrow.Call(size, size, tag);
}
JFRW_EXPORT void* operator new(size_t size, Alignment alignment) {
  return new_aligned.Call(size, size, alignment);
}
JFRW_EXPORT void* operator new(size_t size, Alignment alignment,
                               NoThrow tag) noexcept {
  return new_aligned_nothrow.Call(size, size, alignment, tag);
}
JFRW_EXPORT void* operator new[](size_t size) {
  return new_array.Call(size, size);
}
JFRW_EXPORT void* operator new[](size_t size, NoThrow tag) noexcept {
  return new_array_nothrow.Call(size, size, tag);
}
JFRW_EXPORT void* operator new[](size_t size, Alignment alignment) {
  return new_array_aligned.Call(size, size, alignment);
}
JFRW_EXPORT void* operator new[](size_t size, Alignment alignment,
                                 NoThrow tag) noexcept {
  return new_array_aligned_nothrow.Call(size, size, alignment, tag);
}

JFRW_EXPORT void operator delete(void* block) noexcept {
  delete_plain.Call(block);
}
JFRW_EXPORT void operator delete(void* block, size_t size) noexcept {
  delete_sized.Call(block, size);
}
JFRW_EXPORT void operator delete(void* block, NoThrow tag) noexcept {
  delete_nothrow.Call(block, tag);
}
JFRW_EXPORT void operator delete(void* block, Alignment alignment) noexcept {
  delete_aligned.Call(block, alignment);
}
JFRW_EXPORT void operator delete(void* block, size_t size,
                                 Alignment alignment) noexcept {
  delete_aligned_sized.Call(block, size, alignment);
}
JFRW_EXPORT void operator delete(void* block, Alignment alignment,
                                 NoThrow tag) noexcept {
  delete_aligned_nothrow.Call(block, alignment, tag);
}
JFRW_EXPORT void operator delete[](void* block) noexcept {
  delete_array.Call(block);
}
JFRW_EXPORT void operator delete[](void* block, size_t size) noexcept {
  delete_array_sized.Call(block, size);
}
JFRW_EXPORT void operator delete[](void* block, NoThrow tag) noexcept {
  delete_array_nothrow.Call(block, tag);
}
JFRW_EXPORT void operator delete[](void* block, Alignment alignment) noexcept {
  delete_array_aligned.Call(block, alignment);
}
JFRW_EXPORT void operator delete[](void* block, size_t size,
                                   Alignment alignment) noexcept {
  delete_array_aligned_sized.Call(block, size, alignment);
}
JFRW_EXPORT void operator delete[](void* block, Alignment alignment,
                                   NoThrow tag) noexcept {
  delete_array_aligned_nothrow.Call(block, alignment, tag);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
