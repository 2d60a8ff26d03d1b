#ifndef JFRW_CLOCKS_READ_COUNTER_AARCH64_H_
#define JFRW_CLOCKS_READ_COUNTER_AARCH64_H_

#include <cstdint>

namespace jfrw::internal {

// The generic timer's virtual count. Without `isb`, the processor may read it
// before earlier instructions have run.
inline int64_t ReadCpuCounter() noexcept {
  int64_t count = 0;
  asm volatile("isb; mrs %0, cntvct_el0" : "=r"(count) : : "memory");
  return count;
}

}  // namespace jfrw::internal

#endif  // JFRW_CLOCKS_READ_COUNTER_AARCH64_H_
