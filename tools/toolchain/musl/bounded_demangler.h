// Precedes libc++abi's demangler, whose output can double with every ten bytes
// of a symbol. With this, __cxa_demangle() throws before it takes much memory.
#ifndef JFRW_TOOLS_TOOLCHAIN_MUSL_BOUNDED_DEMANGLER_H_
#define JFRW_TOOLS_TOOLCHAIN_MUSL_BOUNDED_DEMANGLER_H_

#include <cstdlib>
#include <new>

// NOLINTBEGIN: it stands in for realloc(), also in std.
inline void* bounded_realloc(void* block, size_t size) {
  if (size <= size_t{256} << 10) return std::realloc(block, size);
  std::free(block);
  throw std::bad_alloc();
}
namespace std {
using ::bounded_realloc;
}
#define realloc bounded_realloc
// NOLINTEND

#endif  // JFRW_TOOLS_TOOLCHAIN_MUSL_BOUNDED_DEMANGLER_H_
