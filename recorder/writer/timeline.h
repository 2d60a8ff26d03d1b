#ifndef JFRW_RECORDER_WRITER_TIMELINE_H_
#define JFRW_RECORDER_WRITER_TIMELINE_H_

#include <algorithm>
#include <cstdint>

#include "clocks/clock.h"
#include "clocks/posix_clock.h"
#include "jfr_format/chunk.h"
#include "recorder/writer/tick_map.h"

namespace jfrw::internal {

// A recording's one mapping from ticks to wall time. JDK 25 reads a whole file
// with its first chunk's mapping, so later chunks must not correct it.
class Timeline {
 public:
  explicit Timeline(const Clock& clock)
      : clock_(clock),
        origin_(ReadTogether([&] { return clock.Now(); }, CLOCK_REALTIME)),
        chunk_start_(origin_.ticks) {}

  int64_t start_epoch_nanos() const { return origin_.nanos; }
  int64_t chunk_start() const { return chunk_start_; }

  const TickMap& tick_map() const { return map_; }

  // Adopts the mapping of an `earlier` recording that readers may put before
  // this one, unless the two agree. They differ after a reboot, say.
  void Follow(const format::ChunkTime& earlier) {
    const int64_t rate = clock_.TicksPerSecond();
    if (earlier.ticks_per_second <= 0) return;
    const int64_t origin =
        TickMap::Saturated(earlier.start_ticks +
                           (__int128_t{origin_.nanos} - earlier.start_nanos) *
                               earlier.ticks_per_second / kNanosPerSecond);
    const __int128_t error = __int128_t{origin} - origin_.ticks;
    const bool agree = rate == earlier.ticks_per_second &&
                       std::max(error, -error) <= rate / 1000;
    if (agree || TickMap::IsSpecial(origin)) return;
    map_ = {.is_identity = false,
            .from_origin = origin_.ticks,
            .to_origin = origin,
            .from_rate = rate,
            .to_rate = earlier.ticks_per_second};
  }

  // The time of a chunk with no events yet. Does not wait for the clock's rate.
  format::ChunkTime Opening() const {
    return {origin_.nanos, 0, origin_.ticks,
            clock_.ToTicks(std::chrono::seconds(1))};
  }

  // The open chunk's time up to now. If it `ends`, the next starts right there:
  // a reader that streams a repository skips a chunk that overlaps.
  format::ChunkTime Advance(bool ends) {
    const int64_t rate = clock_.TicksPerSecond();
    const auto to_nanos = [&](int64_t ticks) {
      return static_cast<int64_t>(origin_.nanos +
                                  (__int128_t{ticks} - origin_.ticks) *
                                      kNanosPerSecond / rate);
    };
    // JMC drops a chunk that starts when an earlier one did.
    const int64_t start = chunk_start_;
    const int64_t end = std::max(clock_.Now(), start + rate / 1'000'000 + 1);
    if (ends) chunk_start_ = end;
    return {to_nanos(start), to_nanos(end) - to_nanos(start), map_.Time(start),
            map_.is_identity ? rate : map_.to_rate};
  }

 private:
  const Clock& clock_;
  const ClockPair origin_;
  int64_t chunk_start_;
  TickMap map_;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_WRITER_TIMELINE_H_
