#ifndef JFRW_CLOCKS_COUNTER_RATE_H_
#define JFRW_CLOCKS_COUNTER_RATE_H_

#include <atomic>
#include <cstdint>

#include "clocks/posix_clock.h"

namespace jfrw::internal {

// Measures the CPU counter against CLOCK_MONOTONIC, from construction on. The
// nominal rate is at most an estimate, because it can be wrong by seconds an
// hour. Thread-safe.
class CounterRate {
 public:
  CounterRate();

  // Ticks per second as known so far, good to about 0.1%.
  int64_t EstimatedTicksPerSecond() const;

  // The final rate, the same on every call. Sleeps if construction was less
  // than 30 ms ago.
  int64_t FinalTicksPerSecond();

 private:
  int64_t MeasureOver(int64_t min_nanos) const;

  const int64_t stated_rate_;  // By the processor, or 0.
  const ClockPair start_;
  std::atomic<int64_t> final_rate_{0};
};

}  // namespace jfrw::internal

#endif  // JFRW_CLOCKS_COUNTER_RATE_H_
