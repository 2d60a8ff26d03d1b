// The processor's time stamp counter (TSC). The only x86-64 code in clocks/.
#ifndef JFRW_CLOCKS_CPU_COUNTER_H_
#define JFRW_CLOCKS_CPU_COUNTER_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"

namespace jfrw::internal {

inline int64_t ReadCpuCounter() noexcept {
  return static_cast<int64_t>(__builtin_ia32_rdtsc());
}

// FailedPrecondition, with the reason, unless the counter runs at one rate and
// agrees between cores on this machine.
absl::Status CheckCpuCounter();

// The same check on given inputs: CPUID's invariant TSC bit, and the kernel's
// list of available clocksources.
absl::Status CheckCpuCounterFrom(bool invariant,
                                 std::string_view clock_sources);

}  // namespace jfrw::internal

#endif  // JFRW_CLOCKS_CPU_COUNTER_H_
