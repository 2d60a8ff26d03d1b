#ifndef JFRW_RECORDER_BUFFERS_TIME_CHECK_H_
#define JFRW_RECORDER_BUFFERS_TIME_CHECK_H_

#include <cstdint>

#include "clocks/clock.h"

namespace jfrw::internal {

// Tells a reading of a recorder's clock from the numbers that callers give in
// its place by mistake. Async-signal-safe, but for its constructor.
class TimeCheck {
 public:
  explicit TimeCheck(const Clock& clock);

  // Null if `ticks` may be a reading. `now` is one.
  const char* ProblemWith(int64_t ticks, int64_t now) const noexcept;

  // Every time from the first, up to `now` plus the second, may be one.
  int64_t earliest() const noexcept { return earliest_; }
  int64_t slack() const noexcept { return slack_; }

 private:
  const bool is_custom_;
  const int64_t earliest_;
  const int64_t slack_;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_BUFFERS_TIME_CHECK_H_
