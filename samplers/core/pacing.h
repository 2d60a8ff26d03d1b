#ifndef JFRW_SAMPLERS_CORE_PACING_H_
#define JFRW_SAMPLERS_CORE_PACING_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <thread>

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

// For a thread that commits thousands of events in a row, and is not the
// writer. Call it with the number `written` so far.
inline void LetWriterDrain(size_t written) {
  if (written % 256 == 0)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CORE_PACING_H_
