#ifndef JFRW_BASE_LIBC_MUSL_H_
#define JFRW_BASE_LIBC_MUSL_H_

#include <link.h>

#include <cstddef>

namespace jfrw::internal {

inline constexpr bool kLibcHasEhFrame = false;

// The default of 128 KiB is too little for the demangler, for a JVM, and for
// users' callbacks. This is glibc's when the stack has no limit.
inline constexpr size_t kOwnStackBytes = size_t{2} << 20;

// What the loader publishes for debuggers. A static program lacks it.
[[gnu::weak, gnu::visibility("default")]] extern r_debug* loader_state asm(
    "_dl_debug_addr");

inline const link_map* FirstLinkMap() noexcept {
  return &loader_state == nullptr ? nullptr : loader_state->r_map;
}

// free() keeps no whole pages.
inline void TrimMalloc() noexcept {}

}  // namespace jfrw::internal

#endif  // JFRW_BASE_LIBC_MUSL_H_
