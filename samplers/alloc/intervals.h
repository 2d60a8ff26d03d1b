// Picks allocations by a Poisson process over the bytes allocated, so that no
// pattern in them can alias. Nothing here allocates, locks or changes errno.
#ifndef JFRW_SAMPLERS_ALLOC_INTERVALS_H_
#define JFRW_SAMPLERS_ALLOC_INTERVALS_H_

#include <cstddef>
#include <cstdint>

#include "samplers/alloc/allocation_counter.h"

namespace jfrw::internal {

// SplitMix64. `state` may start at any value.
inline uint64_t NextRandom(uint64_t& state) noexcept {
  uint64_t bits = state += 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

// From 0 up to, but not including, 1.
inline double NextUniform(uint64_t& state) noexcept {
  return static_cast<double>(NextRandom(state) >> 11) * 0x1p-53;
}

// Unlike that of any other call.
uint64_t RandomSeed() noexcept;

// The bytes before the next sample point, with a mean of `interval`. Always 0
// if that is 1.
uint64_t DrawGap(uint64_t& random, uint64_t interval) noexcept;

// The chance that an allocation of `size` bytes is sampled at a mean
// `interval`: 1 - exp(-size / interval). A sample stands for its size divided
// by that.
double SamplingChance(uint64_t size, uint64_t interval) noexcept;

struct Intervals {
  // After `counter.Count(size)` has returned true: the bytes that the
  // allocation stands for, or 0 if it is no sample. Draws the next gap with a
  // mean of `interval`. If that is 1, the next allocation is sampled whatever
  // its size.
  static uint64_t Weigh(AllocationCounter& counter, size_t size,
                        uint64_t interval) noexcept;

  // In its place when nothing is being sampled. Count() returns false for the
  // next `bytes`.
  static void Skip(AllocationCounter& counter, uint64_t bytes) noexcept {
    counter.remaining_ = bytes;
    counter.interval_ = 0;
  }
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_ALLOC_INTERVALS_H_
