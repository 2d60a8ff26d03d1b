#ifndef JFRW_SAMPLERS_CORE_PERIOD_SETTING_H_
#define JFRW_SAMPLERS_CORE_PERIOD_SETTING_H_

#include <chrono>
#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"

namespace jfrw::internal {

// In the syntax of the JDK's settings.
inline std::string PeriodSetting(std::chrono::nanoseconds period) {
  const int64_t nanos = period.count();
  return nanos % 1'000'000 == 0 ? absl::StrCat(nanos / 1'000'000, " ms")
                                : absl::StrCat(nanos, " ns");
}

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CORE_PERIOD_SETTING_H_
