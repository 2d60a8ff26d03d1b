// The processor's own tick counter: all that clocks/ knows about x86-64.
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

// The same judgement from given facts: the processor's claim, and the kernel's
// list of the clock sources that it trusts.
absl::Status JudgeCpuCounter(bool invariant, std::string_view clock_sources);

}  // namespace jfrw::internal

#endif  // JFRW_CLOCKS_CPU_COUNTER_H_
