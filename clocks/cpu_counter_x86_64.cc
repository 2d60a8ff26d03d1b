#include <cpuid.h>

#include "clocks/cpu_counter.h"

namespace jfrw::internal {

CpuCounterFacts DescribeCpuCounter() noexcept {
  constexpr unsigned kPowerManagementLeaf = 0x80000007;
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  return {.clock_source = "tsc",
          .invariant =
              __get_cpuid(kPowerManagementLeaf, &eax, &ebx, &ecx, &edx) != 0 &&
              (edx & 1U << 8) != 0};
}

}  // namespace jfrw::internal
