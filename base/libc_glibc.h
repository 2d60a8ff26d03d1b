#ifndef JFRW_BASE_LIBC_GLIBC_H_
#define JFRW_BASE_LIBC_GLIBC_H_

#include <dlfcn.h>
#include <link.h>
#include <malloc.h>
#include <unistd.h>  // TEMP_FAILURE_RETRY()

#include <cstddef>

namespace jfrw::internal {

inline constexpr bool kLibcHasEhFrame = true;

// Whether dlopen() finds a loaded library by its path once the file is deleted.
inline constexpr bool kLoaderRemembersPaths = true;

// For our own threads. 0 is the library's default.
inline constexpr size_t kOwnStackBytes = 0;

// The program's entry in the loader's list, or null. Async-signal-safe.
inline const link_map* FirstLinkMap() noexcept { return _r_debug.r_map; }

// The handle of a loaded library, by the loader's name for it, or null. Its
// file may have been deleted.
inline void* HandleOfLoaded(const char* name) noexcept {
  return dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
}

// Gives the system the pages that free() has kept.
inline void TrimMalloc() noexcept { malloc_trim(0); }

}  // namespace jfrw::internal

#endif  // JFRW_BASE_LIBC_GLIBC_H_
