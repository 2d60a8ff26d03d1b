#ifndef JFRW_CLOCKS_POSIX_CLOCK_H_
#define JFRW_CLOCKS_POSIX_CLOCK_H_

#include <cstdint>
#include <ctime>

namespace jfrw::internal {

inline constexpr int64_t kNanosPerSecond = 1'000'000'000;

constexpr int64_t ToNanos(const timespec& time) {
  return time.tv_sec * kNanosPerSecond + time.tv_nsec;
}

constexpr timespec ToTimespec(int64_t nanos) {
  return {nanos / kNanosPerSecond, nanos % kNanosPerSecond};
}

// Reads a clock that always exists. Async-signal-safe.
inline int64_t ReadNanos(clockid_t clock) noexcept {
  timespec time{};
  clock_gettime(clock, &time);
  return ToNanos(time);
}

// Readings of two clocks at the same moment.
struct ClockPair {
  int64_t ticks = 0;
  int64_t nanos = 0;
};

// Keeps the try that took the least time, since any one may be interrupted.
template <typename ReadTicks>
ClockPair ReadTogether(ReadTicks read_ticks, clockid_t reference) {
  ClockPair best;
  int64_t best_spread = INT64_MAX;
  for (int i = 0; i < 16; ++i) {
    const int64_t before = ReadNanos(reference);
    const int64_t ticks = read_ticks();
    const int64_t spread = ReadNanos(reference) - before;
    if (spread >= 0 && spread < best_spread) {
      best_spread = spread;
      best = {ticks, before + spread / 2};
    }
  }
  return best;
}

}  // namespace jfrw::internal

#endif  // JFRW_CLOCKS_POSIX_CLOCK_H_
