#ifndef JFRW_TOOLS_PRELOAD_FLOAT_INSTRUCTIONS_X86_64_H_
#define JFRW_TOOLS_PRELOAD_FLOAT_INSTRUCTIONS_X86_64_H_

#include <emmintrin.h>

namespace jfrw::preload {

inline double SquareRoot(double value) noexcept {
  const __m128d vector = _mm_set_sd(value);
  return _mm_cvtsd_f64(_mm_sqrt_sd(vector, vector));
}

inline long long Truncate(double value) noexcept {
  return _mm_cvttsd_si64(_mm_set_sd(value));
}

}  // namespace jfrw::preload

#endif  // JFRW_TOOLS_PRELOAD_FLOAT_INSTRUCTIONS_X86_64_H_
