// The processor's counter: the TSC on x86-64, and cntvct_el0 on aarch64.
#ifndef JFRW_CLOCKS_CPU_COUNTER_H_
#define JFRW_CLOCKS_CPU_COUNTER_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "clocks/read_counter.h"

namespace jfrw::internal {

// FailedPrecondition, with the reason, unless the counter runs at one rate and
// agrees between cores on this machine.
absl::Status CheckCpuCounter();

// The same check on given inputs: whether the processor promises a constant
// rate, and the kernel's list of available clocksources.
absl::Status CheckCpuCounterFrom(bool invariant,
                                 std::string_view clock_sources);

// What the processor says of its counter. The file of each defines it.
struct CpuCounterFacts {
  std::string_view clock_source;  // The kernel's name for it.
  bool invariant = false;
  int64_t ticks_per_second = 0;  // 0 if it does not say.
};
CpuCounterFacts DescribeCpuCounter() noexcept;

}  // namespace jfrw::internal

#endif  // JFRW_CLOCKS_CPU_COUNTER_H_
