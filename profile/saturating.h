// Arithmetic on numbers from a file, which may be anything.
#ifndef JFRW_PROFILE_SATURATING_H_
#define JFRW_PROFILE_SATURATING_H_

#include <algorithm>
#include <cstdint>
#include <utility>

#include "jfr_format/chunk.h"

namespace jfrw::profile {

inline void Add(uint64_t& sum, uint64_t more) {
  if (__builtin_add_overflow(sum, more, &sum)) sum = UINT64_MAX;
}

inline uint64_t Product(uint64_t a, uint64_t b) {
  return __builtin_mul_overflow(a, b, &a) ? UINT64_MAX : a;
}

inline uint64_t NotNegative(int64_t value) {
  return std::max<int64_t>(value, 0);
}

// From one reading of a chunk's clock to another. It may be negative.
inline double NanosBetween(int64_t from, int64_t to,
                           const format::ChunkTime& clock) {
  return static_cast<double>(__int128_t{to} - from) * 1e9 /
         static_cast<double>(std::max<int64_t>(clock.ticks_per_second, 1));
}

// A chunk's start and end, in nanoseconds since 1970.
inline std::pair<int64_t, int64_t> SpanOf(const format::ChunkTime& time) {
  const int64_t start = std::max<int64_t>(time.start_nanos, 0);
  return {start, start + std::clamp<int64_t>(time.duration_nanos, 0,
                                             INT64_MAX - start)};
}

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_SATURATING_H_
