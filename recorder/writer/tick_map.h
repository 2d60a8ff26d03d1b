#ifndef JFRW_RECORDER_WRITER_TICK_MAP_H_
#define JFRW_RECORDER_WRITER_TICK_MAP_H_

#include <algorithm>
#include <cstdint>

namespace jfrw::internal {

// Converts the ticks of a recording's clock to those of its file. They are the
// same unless the recording follows another in one repository: see Timeline.
struct TickMap {
  int64_t Span(int64_t ticks) const {
    if (from_rate == to_rate || IsSpecial(ticks)) return ticks;
    return Saturated(__int128_t{ticks} * to_rate / from_rate);
  }

  int64_t Time(int64_t ticks) const {
    if (is_identity || IsSpecial(ticks)) return ticks;
    return Saturated(to_origin +
                     (__int128_t{ticks} - from_origin) * to_rate / from_rate);
  }

  // Readers show these as "N/A" and "forever".
  static bool IsSpecial(int64_t ticks) {
    return ticks == INT64_MIN || ticks == INT64_MAX;
  }
  static int64_t Saturated(__int128_t ticks) {
    return static_cast<int64_t>(
        std::clamp<__int128_t>(ticks, INT64_MIN, INT64_MAX));
  }

  bool is_identity = true;
  int64_t from_origin = 0;  // The same instant on both.
  int64_t to_origin = 0;
  int64_t from_rate = 1;
  int64_t to_rate = 1;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_WRITER_TICK_MAP_H_
