// The values of settings, in the syntax of .jfc files.
#ifndef JFRW_RECORDER_SETTING_VALUES_H_
#define JFRW_RECORDER_SETTING_VALUES_H_

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "recorder/setting.h"

namespace jfrw::internal {

// A positive time, or one of these.
using Period = std::chrono::nanoseconds;
inline constexpr Period kNoPeriod{0};
inline constexpr Period kBeginChunk{-1};
inline constexpr Period kEndChunk{-2};
inline constexpr Period kEveryChunk{-3};  // Both.

absl::StatusOr<Period> ParsePeriod(std::string_view text);
std::string PeriodText(Period period);

struct Rate {
  std::string Text() const;

  int64_t count = 0;
  std::chrono::nanoseconds per{0};  // 0 is no limit.
};

// What has been configured for one event type.
struct EventSettings {
  // Unimplemented for a setting that we do not have, and InvalidArgument for a
  // value that it does not take.
  absl::Status Set(const Setting& setting);

  std::optional<bool> enabled;
  std::optional<bool> stack_trace;
  std::optional<std::chrono::nanoseconds> threshold;
  std::optional<Period> period;
  std::optional<Rate> throttle;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SETTING_VALUES_H_
