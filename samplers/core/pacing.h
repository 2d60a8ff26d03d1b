#ifndef JFRW_SAMPLERS_CORE_PACING_H_
#define JFRW_SAMPLERS_CORE_PACING_H_

#include <chrono>
#include <cstdint>

#include "base/wakeup.h"
#include "clocks/posix_clock.h"

namespace jfrw::internal {

// Runs `work`, and returns when it may run next if it is to take no more than
// one part in `parts` of a processor.
template <typename Work>
SteadyClock::time_point Paced(int parts, Work work) {
  const int64_t before = ReadNanos(CLOCK_THREAD_CPUTIME_ID);
  work();
  const std::chrono::nanoseconds cost(ReadNanos(CLOCK_THREAD_CPUTIME_ID) -
                                      before);
  return SteadyClock::now() + parts * cost;
}

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CORE_PACING_H_
