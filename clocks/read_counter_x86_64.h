#ifndef JFRW_CLOCKS_READ_COUNTER_X86_64_H_
#define JFRW_CLOCKS_READ_COUNTER_X86_64_H_

#include <cstdint>

namespace jfrw::internal {

// The time stamp counter (TSC).
inline int64_t ReadCpuCounter() noexcept {
  return static_cast<int64_t>(__builtin_ia32_rdtsc());
}

}  // namespace jfrw::internal

#endif  // JFRW_CLOCKS_READ_COUNTER_X86_64_H_
