#include "samplers/alloc/intervals.h"

#include <algorithm>
#include <atomic>
#include <bit>

#include "clocks/posix_clock.h"

namespace jfrw::internal {
namespace {

// The preloaded library loads no libm, so the two functions that it would give
// are series here. Each is within a millionth.

// -ln(bits / 2^64), which is exponential with a mean of 1.
double Exponential(uint64_t bits) {
  const int zeros = std::countl_zero(bits | 1);
  const double mantissa =  // From 1 to 2.
      static_cast<double>((bits | 1) << zeros >> 11) * 0x1p-52;
  const double ratio = (mantissa - 1) / (mantissa + 1);
  double atanh = 0;
  for (int power = 13; power > 0; power -= 2)
    atanh = atanh * ratio * ratio + ratio / power;
  constexpr double kLn2 = 0.6931471805599453;
  return (zeros + 1) * kLn2 - 2 * atanh;
}

}  // namespace

uint64_t DrawGap(uint64_t& random, uint64_t interval) noexcept {
  if (interval <= 1) return 0;
  const double gap =
      Exponential(NextRandom(random)) * static_cast<double>(interval);
  return static_cast<uint64_t>(std::clamp(gap, 0.0, 0x1p62));
}

uint64_t RandomSeed() noexcept {
  static constinit std::atomic<uint64_t> calls{0};
  uint64_t mixed = calls.fetch_add(1, std::memory_order_relaxed);
  mixed = NextRandom(mixed) ^ ReadNanos(CLOCK_REALTIME);
  return NextRandom(mixed);
}

double SamplingChance(uint64_t size, uint64_t interval) noexcept {
  if (interval <= 1 || size / 32 >= interval) return 1;
  // The chance for twice the size is chance * (2 - chance).
  constexpr int kDoublings = 8;
  const double part = static_cast<double>(size) /
                      static_cast<double>(interval) / (1 << kDoublings);
  double chance = part * (1 - part / 2 * (1 - part / 3 * (1 - part / 4)));
  for (int i = 0; i < kDoublings; ++i) chance *= 2 - chance;
  return chance;
}

uint64_t Intervals::Weigh(AllocationCounter& counter, size_t size,
                          uint64_t interval) noexcept {
  uint64_t& random = counter.random_;
  if (counter.interval_ == 0) {
    // No gap was drawn, so this allocation has yet to meet one.
    random = RandomSeed();
    counter.interval_ = interval;
    counter.remaining_ = DrawGap(random, interval);
    if (!counter.Count(size)) return 0;
  }
  const double chance = SamplingChance(size, counter.interval_);
  counter.interval_ = interval;
  counter.remaining_ = DrawGap(random, interval);
  if (size == 0) return 0;
  // Rounding at random keeps small weights unbiased.
  const double weight =
      static_cast<double>(size) / chance + NextUniform(random);
  return static_cast<uint64_t>(std::min(weight, 0x1p62));
}

}  // namespace jfrw::internal
