#ifndef JFRW_BASE_LIBC_MUSL_H_
#define JFRW_BASE_LIBC_MUSL_H_

#include <link.h>

#include <cerrno>
#include <cstddef>
#include <cstring>

// Repeats a system call for as long as it fails with EINTR.
#define TEMP_FAILURE_RETRY(call)                                   \
  [&] {                                                            \
    for (;;) {                                                     \
      const auto jfrw_result = (call);                             \
      if (jfrw_result != -1 || errno != EINTR) return jfrw_result; \
    }                                                              \
  }()

namespace jfrw::internal {

inline constexpr bool kLibcHasEhFrame = false;

// dlopen() opens the file first, and compares inodes.
inline constexpr bool kLoaderRemembersPaths = false;

// The default of 128 KiB is too little for the demangler, for a JVM, and for
// users' callbacks. This is glibc's when the stack has no limit.
inline constexpr size_t kOwnStackBytes = size_t{2} << 20;

// What the loader publishes for debuggers. A static program lacks it.
[[gnu::weak, gnu::visibility("default")]] extern r_debug* loader_state asm(
    "_dl_debug_addr");

inline const link_map* FirstLinkMap() noexcept {
  return &loader_state == nullptr ? nullptr : loader_state->r_map;
}

// A handle is the library's entry in the list, which never shrinks.
inline void* HandleOfLoaded(const char* name) noexcept {
  for (const link_map* each = FirstLinkMap(); each; each = each->l_next) {
    if (std::strcmp(each->l_name, name) == 0)
      return const_cast<link_map*>(each);
  }
  return nullptr;
}

// free() keeps no whole pages.
inline void TrimMalloc() noexcept {}

}  // namespace jfrw::internal

#endif  // JFRW_BASE_LIBC_MUSL_H_
