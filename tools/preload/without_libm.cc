// The functions of libm that our code and Abseil call, private to this library.
// Loading libm would add a third to what a brief process costs. None sets
// errno.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "tools/preload/float_instructions.h"

namespace {

// Halves go away from zero.
double RoundAway(double value) {
  // From 2^52 on, every double is whole.
  if (!(__builtin_fabs(value) < 0x1p52)) return value;
  const auto whole = static_cast<double>(static_cast<int64_t>(value));
  const double step = __builtin_fabs(value - whole) < 0.5 ? 0 : 1;
  return __builtin_copysign(__builtin_fabs(whole) + step, value);
}

}  // namespace

// NOLINTBEGIN(readability-*): libm's names.
extern "C" {

double sqrt(double value) noexcept { return jfrw::preload::SquareRoot(value); }

double round(double value) noexcept { return RoundAway(value); }

long long llround(double value) noexcept {
  return jfrw::preload::Truncate(RoundAway(value));
}

double nan(const char* /*payload*/) noexcept {
  return std::numeric_limits<double>::quiet_NaN();
}

double frexp(double value, int* exponent) noexcept {
  *exponent = 0;
  if (value == 0 || __builtin_isfinite(value) == 0) return value;
  if (__builtin_isnormal(value) == 0) {
    value *= 0x1p54;
    *exponent = -54;
  }
  constexpr int kFractionBits = 52;
  constexpr uint64_t kExponentMask = uint64_t{0x7FF} << kFractionBits;
  constexpr int kExponentOfHalf = 1022;
  const auto bits = std::bit_cast<uint64_t>(value);
  *exponent += static_cast<int>((bits & kExponentMask) >> kFractionBits) -
               kExponentOfHalf;
  return std::bit_cast<double>((bits & ~kExponentMask) |
                               uint64_t{kExponentOfHalf} << kFractionBits);
}

// Exact if the result is representable, as it is when Abseil parses a number.
double ldexp(double value, int exponent) noexcept {
  for (int left = std::clamp(exponent, -2100, 2100); left != 0;
       left += left < 0 ? 1 : -1) {
    value *= left < 0 ? 0.5 : 2;
  }
  return value;
}

}  // extern "C"
// NOLINTEND(readability-*)
