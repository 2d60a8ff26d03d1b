#include "profile/rewrite/time_map.h"

namespace jfrw::rewrite {

namespace {

// `value` is the difference of two 64-bit numbers, so the product fits.
__int128_t Scale(__int128_t value, int64_t from_rate, int64_t to_rate) {
  const __int128_t half = value < 0 ? -(from_rate / 2) : from_rate / 2;
  constexpr __int128_t kBeyondAnyTime = __int128_t{1} << 100;
  return std::clamp((value * to_rate + half) / from_rate, -kBeyondAnyTime,
                    kBeyondAnyTime);
}

}  // namespace

int64_t ConvertSpan(int64_t span, int64_t from_rate, int64_t to_rate) {
  if (from_rate == to_rate || span == -1 || IsSpecial(span)) return span;
  return Saturated(Scale(span, from_rate, to_rate));
}

TickMap::TickMap(const format::ChunkTime& from, const format::ChunkTime& to)
    : from_rate_(from.ticks_per_second),
      to_rate_(to.ticks_per_second),
      from_origin_(from.start_ticks),
      to_origin_(to.start_ticks +
                 Scale(__int128_t{from.start_nanos} - to.start_nanos,
                       kNanosPerSecond, to_rate_)),
      offset_(to_origin_ - from_origin_) {
  // Headers on one mapping differ by their rounding to whole nanoseconds.
  if (to_rate_ != kNanosPerSecond &&
      std::max(offset_, -offset_) <= to_rate_ / (kNanosPerSecond / 2)) {
    offset_ = 0;
  }
}

int64_t TickMap::Scaled(int64_t ticks) const {
  return Saturated(to_origin_ + Scale(__int128_t{ticks} - from_origin_,
                                      from_rate_, to_rate_));
}

TimeRange SpanOf(const format::ChunkTime& time) {
  return {Saturated(time.start_nanos),
          Saturated(__int128_t{time.start_nanos} +
                    std::max<int64_t>(time.duration_nanos, 0))};
}

}  // namespace jfrw::rewrite
