#include "clocks/counter_rate.h"

#include <cerrno>
#include <cmath>
#include <cstdlib>

#include "base/status.h"
#include "clocks/cpu_counter.h"

namespace jfrw::internal {
namespace {

// A pair of readings is good to about 50 ns: 3 ppm of the longer baseline.
constexpr int64_t kEstimateBaselineNanos = 100'000;
constexpr int64_t kFinalBaselineNanos = 30'000'000;

}  // namespace

CounterRate::CounterRate()
    : stated_rate_(DescribeCpuCounter().ticks_per_second),
      start_(ReadTogether(ReadCpuCounter, CLOCK_MONOTONIC)) {}

int64_t CounterRate::EstimatedTicksPerSecond() const {
  const int64_t settled = final_rate_.load(std::memory_order_relaxed);
  if (settled != 0) return settled;
  // A slow counter makes few ticks in that time, so its stated rate is closer,
  // unless the firmware has stated a wrong one.
  const int64_t measured = MeasureOver(kEstimateBaselineNanos);
  return std::abs(measured - stated_rate_) < stated_rate_ / 50 ? stated_rate_
                                                               : measured;
}

int64_t CounterRate::FinalTicksPerSecond() {
  int64_t settled = final_rate_.load(std::memory_order_relaxed);
  if (settled != 0) return settled;
  const int64_t measured = MeasureOver(kFinalBaselineNanos);
  return final_rate_.compare_exchange_strong(settled, measured) ? measured
                                                                : settled;
}

int64_t CounterRate::MeasureOver(int64_t min_nanos) const {
  const DeferCancellation defer_cancellation;
  const timespec until = ToTimespec(start_.nanos + min_nanos);
  while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, nullptr) ==
         EINTR) {
  }
  const ClockPair end = ReadTogether(ReadCpuCounter, CLOCK_MONOTONIC);
  return std::llround(static_cast<double>(end.ticks - start_.ticks) * 1e9 /
                      static_cast<double>(end.nanos - start_.nanos));
}

}  // namespace jfrw::internal
