#ifndef JFRW_RECORDER_WRITER_TIMELINE_H_
#define JFRW_RECORDER_WRITER_TIMELINE_H_

#include <algorithm>
#include <cstdint>

#include "clocks/clock.h"
#include "clocks/posix_clock.h"
#include "jfr_format/chunk.h"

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

  // The time of a chunk with no events yet. Does not wait for the clock's rate.
  format::ChunkTime Opening() const {
    return {origin_.nanos, 0, origin_.ticks,
            clock_.ToTicks(std::chrono::seconds(1))};
  }

  // The open chunk's time up to now. If it `ends`, the next starts right there:
  // a follower of a repository skips a chunk that overlaps.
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
    return {to_nanos(start), to_nanos(end) - to_nanos(start), start, rate};
  }

 private:
  const Clock& clock_;
  const ClockPair origin_;
  int64_t chunk_start_;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_WRITER_TIMELINE_H_
