#ifndef JFRW_PROFILE_WALL_CLOCK_H_
#define JFRW_PROFILE_WALL_CLOCK_H_

#include <algorithm>
#include <cstdint>

#include "jfr_format/chunk.h"

namespace jfrw::profile {

// Turns a chunk's ticks into nanoseconds since 1970, from 0 to INT64_MAX.
class WallClock {
 public:
  explicit WallClock(const format::ChunkTime& time) : time_(time) {}

  int64_t TimeOf(int64_t ticks) const {
    return Clamped(
        time_.start_nanos + ToNanos(__int128_t{ticks} - time_.start_ticks), 0);
  }
  // Never before `time`.
  int64_t After(int64_t time, int64_t ticks) const {
    return Clamped(time + ToNanos(ticks), time);
  }

 private:
  static int64_t Clamped(__int128_t nanos, int64_t least) {
    return static_cast<int64_t>(
        std::clamp<__int128_t>(nanos, least, INT64_MAX));
  }

  __int128_t ToNanos(__int128_t ticks) const {
    constexpr int64_t kNanosPerSecond = 1'000'000'000;
    if (time_.ticks_per_second == kNanosPerSecond) return ticks;
    return ticks * kNanosPerSecond /
           std::max<int64_t>(time_.ticks_per_second, 1);
  }

  format::ChunkTime time_;
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_WALL_CLOCK_H_
