#ifndef JFRW_SAMPLERS_JVM_THREADS_WAIT_SUM_H_
#define JFRW_SAMPLERS_JVM_THREADS_WAIT_SUM_H_

#include <algorithm>
#include <cstdint>
#include <utility>

namespace jfrw::jvm {

// Adds up any number of waits in constant memory. Each waiter keeps the start
// that Enter() gave it. Invariant: each moment of a wait is either in one
// result of Advance(), or after what Leave() returns. Not thread-safe.
class WaitSum {
 public:
  // Returns the wait's start, which is `now` unless Advance() had a later time.
  int64_t Enter(int64_t now) {
    const int64_t start = std::max(now, young_from_);
    latest_ = std::max(latest_, start);
    young_.Add(start);
    return start;
  }

  // Ends a wait. Returns the start of the part that is in no sum.
  int64_t Leave(int64_t start) {
    if (start < middle_from_) {
      --old_count_;
      return summed_until_;
    }
    (start < young_from_ ? middle_ : young_).Remove(start);
    return start;
  }

  struct Sum {
    uint64_t time = 0;
    int64_t from = 0;  // No part of it is earlier.
  };

  // Sums, up to `now`, the waits that began before the previous call. So two
  // calls in a row take every wait.
  Sum Advance(int64_t now) {
    now = std::max({now, latest_ + 1, young_from_});
    const Sum sum{(old_count_ + middle_.count) * now -
                      old_count_ * summed_until_ - middle_.starts,
                  middle_.count != 0 ? middle_from_ : summed_until_};
    old_count_ += middle_.count;
    middle_ = std::exchange(young_, {});
    middle_from_ = std::exchange(young_from_, now);
    summed_until_ = now;
    return sum;
  }

 private:
  struct Generation {
    void Add(int64_t start) {
      ++count;
      starts += start;
    }
    void Remove(int64_t start) {
      --count;
      starts -= start;
    }

    uint64_t count = 0;
    uint64_t starts = 0;  // Modulo 2^64.
  };

  // A wait is old, middle or young by its start.
  uint64_t old_count_ = 0;
  int64_t summed_until_ = 0;  // For the old ones.
  int64_t middle_from_ = 0;
  Generation middle_;
  int64_t young_from_ = 0;
  Generation young_;
  int64_t latest_ = 0;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_THREADS_WAIT_SUM_H_
