#ifndef JFRW_RECORDER_BUFFERS_THROTTLE_H_
#define JFRW_RECORDER_BUFFERS_THROTTLE_H_

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>

namespace jfrw::internal {

// Admits events at a steady rate, with a burst of a fifth of a period's. Any
// thread; async-signal-safe. The atomics order no other data.
class Throttle {
 public:
  // At most `count` in each `period_ticks`. A period of 0 is no limit.
  void Set(int64_t count, int64_t period_ticks) noexcept {
    const int64_t spacing =
        period_ticks == 0 ? 0
        : count == 0      ? kClosed
                     : std::clamp<int64_t>((period_ticks - 1) / count + 1, 1,
                                           kClosed / 4);
    slack_.store(count < 5 ? 0 : spacing * (count / 5 - 1),
                 std::memory_order_relaxed);
    next_.store(INT64_MIN, std::memory_order_relaxed);
    spacing_.store(spacing, std::memory_order_relaxed);
  }

  bool is_set() const noexcept {
    return spacing_.load(std::memory_order_relaxed) != 0;
  }

  bool Admit(int64_t now) noexcept {
    const int64_t spacing = spacing_.load(std::memory_order_relaxed);
    if (spacing == kClosed) return false;
    const int64_t latest = Sum(now, slack_.load(std::memory_order_relaxed));
    int64_t next = next_.load(std::memory_order_relaxed);
    while (next <= latest) {
      if (next_.compare_exchange_weak(next, Sum(std::max(next, now), spacing),
                                      std::memory_order_relaxed))
        return true;
    }
    return false;
  }

 private:
  static constexpr int64_t kClosed = INT64_MAX;

  static int64_t Sum(int64_t time, int64_t span) noexcept {
    return time > INT64_MAX - span ? INT64_MAX : time + span;
  }

  std::atomic<int64_t> spacing_{0};
  std::atomic<int64_t> slack_{0};
  std::atomic<int64_t> next_{INT64_MIN};  // When one is due at the steady rate.
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_BUFFERS_THROTTLE_H_
