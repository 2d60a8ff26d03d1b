#ifndef JFRW_SAMPLERS_CPU_EXPIRY_GRID_H_
#define JFRW_SAMPLERS_CPU_EXPIRY_GRID_H_

#include <algorithm>
#include <cstdint>

namespace jfrw::internal {

// The points in a thread's CPU time at which a sample is due. Times are
// nanoseconds of that thread's CPU since its timer was made.
//
// The kernel looks at a CPU timer only on its tick, so an expiry after a
// thread's last tick is never delivered. Shifting the grid back by one tick
// makes up for that: each tick, the first included, then stands for one tick's
// worth of CPU, however short the thread's life.
class ExpiryGrid {
 public:
  // `random` is uniform over its type.
  ExpiryGrid(int64_t interval, int64_t tick, uint64_t random)
      : interval_(interval),
        tick_(tick),
        first_(1 + static_cast<int64_t>(random % interval) - tick) {}

  // An expiry after each whole interval, for a source that needs no tick.
  static ExpiryGrid Unshifted(int64_t interval) {
    return {interval, 0, static_cast<uint64_t>(interval - 1)};
  }

  // The time of expiry number `index`, from 0. It may be negative.
  int64_t Expiry(int64_t index) const { return first_ + index * interval_; }

  // How many expiries lie at or before `time`.
  int64_t Due(int64_t time) const {
    return time < first_ ? 0 : (time - first_) / interval_ + 1;
  }

  // How many expiries before time 0 count as samples, if the first tick comes
  // at `time`.
  int64_t ExpiriesBeforeStart(int64_t time) const {
    return Due(0) - Due(std::min<int64_t>(time - tick_, 0));
  }

 private:
  int64_t interval_;
  int64_t tick_;
  int64_t first_;
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CPU_EXPIRY_GRID_H_
