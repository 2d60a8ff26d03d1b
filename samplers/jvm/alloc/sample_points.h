#ifndef JFRW_SAMPLERS_JVM_ALLOC_SAMPLE_POINTS_H_
#define JFRW_SAMPLERS_JVM_ALLOC_SAMPLE_POINTS_H_

#include <algorithm>
#include <cstdint>

#include "samplers/alloc/intervals.h"

namespace jfrw::jvm {

// A Poisson process over the bytes that one thread allocates, for a runtime
// that shows only some allocations. The expected sum of the weights is the
// bytes allocated, whichever it shows. The sum for a site is right too, if it
// shows each allocation that holds a sample point.
class SamplePoints {
 public:
  // `position` is what the thread has allocated so far.
  void Begin(uint64_t position, uint64_t interval) noexcept {
    position_ = position;
    random_ = internal::RandomSeed();
    gap_ = internal::DrawGap(random_, interval);
  }

  // The bytes that an allocation stands for, or 0 if it is no sample. It took
  // the thread to `position`. It also gets the points that were passed unseen.
  uint64_t Weigh(uint64_t position, uint64_t size, uint64_t interval) noexcept {
    const uint64_t unseen = position - std::min(position, position_ + size);
    position_ = position;
    uint64_t weight = 0;
    if (unseen > gap_) {
      // The first point, and the expected worth of any others.
      weight = interval + (unseen - gap_ - 1);
      gap_ = internal::DrawGap(random_, interval);
    } else {
      gap_ -= unseen;
    }
    if (size <= gap_) {
      gap_ -= size;
      return weight;
    }
    gap_ = internal::DrawGap(random_, interval);
    const double own =
        static_cast<double>(size) / internal::SamplingChance(size, interval);
    return weight + static_cast<uint64_t>(own + internal::NextUniform(random_));
  }

  // The bytes before the next point.
  uint64_t gap() const noexcept { return gap_; }

 private:
  uint64_t position_ = 0;
  uint64_t gap_ = 0;
  uint64_t random_ = 0;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_ALLOC_SAMPLE_POINTS_H_
