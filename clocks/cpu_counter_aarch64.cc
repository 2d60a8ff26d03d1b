#include <cstdint>

#include "clocks/cpu_counter.h"

namespace jfrw::internal {

// The architecture requires one rate, and one count for all cores.
CpuCounterFacts DescribeCpuCounter() noexcept {
  uint64_t frequency = 0;
  asm volatile("mrs %0, cntfrq_el0" : "=r"(frequency));
  return {.clock_source = "arch_sys_counter",
          .invariant = true,
          .ticks_per_second = static_cast<uint32_t>(frequency)};
}

}  // namespace jfrw::internal
