// Converts times between clocks. Any numbers from a file are safe here.
#ifndef JFRW_PROFILE_REWRITE_TIME_MAP_H_
#define JFRW_PROFILE_REWRITE_TIME_MAP_H_

#include <algorithm>
#include <cstdint>

#include "jfr_format/chunk.h"

namespace jfrw::rewrite {

inline constexpr int64_t kNanosPerSecond = 1'000'000'000;

// A closed range of nanoseconds since 1970. The default is empty.
struct TimeRange {
  static constexpr TimeRange All() { return {INT64_MIN, INT64_MAX}; }

  void Include(TimeRange other) {
    begin = std::min(begin, other.begin);
    end = std::max(end, other.end);
  }
  bool Overlaps(TimeRange other) const {
    return std::max(begin, other.begin) <= std::min(end, other.end);
  }
  int64_t Nearest(int64_t time) const {
    return std::max(begin, std::min(time, end));
  }

  int64_t begin = INT64_MAX;
  int64_t end = INT64_MIN;
};

// Readers show the two extremes as "N/A" and "forever". Conversions keep them,
// and give neither for another value.
inline bool IsSpecial(int64_t value) {
  return value == INT64_MIN || value == INT64_MAX;
}
inline int64_t Saturated(__int128_t value) {
  return static_cast<int64_t>(
      std::clamp<__int128_t>(value, INT64_MIN + 1, INT64_MAX - 1));
}

// Converts a span between units, given as positive counts per second. Rounds
// to the nearest, but keeps -1, which writers use for "none".
int64_t ConvertSpan(int64_t span, int64_t from_rate, int64_t to_rate);

// Converts the readings of one clock into those of another.
class TickMap {
 public:
  // The clocks agree on wall time.
  TickMap(const format::ChunkTime& from, const format::ChunkTime& to);

  int64_t operator()(int64_t ticks) const {
    if (IsSpecial(ticks)) return ticks;
    return from_rate_ == to_rate_ ? Saturated(ticks + offset_) : Scaled(ticks);
  }

  int64_t from_rate() const { return from_rate_; }
  int64_t to_rate() const { return to_rate_; }

 private:
  int64_t Scaled(int64_t ticks) const;

  int64_t from_rate_;
  int64_t to_rate_;
  int64_t from_origin_;
  __int128_t to_origin_;
  __int128_t offset_;
};

// The clock whose ticks are nanoseconds since 1970.
inline constexpr format::ChunkTime kWallClock = {.ticks_per_second =
                                                     kNanosPerSecond};

// From a chunk's start to its end.
TimeRange SpanOf(const format::ChunkTime& time);

}  // namespace jfrw::rewrite

#endif  // JFRW_PROFILE_REWRITE_TIME_MAP_H_
