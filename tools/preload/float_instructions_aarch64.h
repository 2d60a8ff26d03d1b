#ifndef JFRW_TOOLS_PRELOAD_FLOAT_INSTRUCTIONS_AARCH64_H_
#define JFRW_TOOLS_PRELOAD_FLOAT_INSTRUCTIONS_AARCH64_H_

namespace jfrw::preload {

inline double SquareRoot(double value) noexcept {
  asm("fsqrt %d0, %d0" : "+w"(value));
  return value;
}

inline long long Truncate(double value) noexcept {
  long long whole = 0;
  asm("fcvtzs %0, %d1" : "=r"(whole) : "w"(value));
  return whole;
}

}  // namespace jfrw::preload

#endif  // JFRW_TOOLS_PRELOAD_FLOAT_INSTRUCTIONS_AARCH64_H_
