#ifndef JFRW_PROFILE_TIME_BOUND_H_
#define JFRW_PROFILE_TIME_BOUND_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace jfrw::profile {

// The value of --from or --to, which names a moment relative to a recording.
class TimeBound {
 public:
  // Takes an offset from the start ("90s", "1.5min", "1h30m"), one from the
  // end ("-30s"), a time of day ("14:05", "14:05:30.25"), or ISO 8601. A time
  // without an offset from UTC is in `zone`. Fails with InvalidArgument.
  static absl::StatusOr<TimeBound> Parse(std::string_view text,
                                         absl::TimeZone zone);

  // In nanoseconds since 1970, as are the recording's `start` and `end`. The
  // result may lie outside them. A local time that the recording holds twice
  // is InvalidArgument; one that it does not hold is the nearest.
  absl::StatusOr<int64_t> Resolve(int64_t start, int64_t end) const;

  const std::string& text() const { return text_; }

 private:
  enum class Kind : uint8_t { kFromStart, kFromEnd, kLocal, kAbsolute };

  bool ParseOffset(std::string_view text);
  bool ParseDateOrTime(std::string_view text);
  absl::StatusOr<absl::Time> ResolveLocal(absl::Time start,
                                          absl::Time end) const;

  std::string text_;
  absl::TimeZone zone_;
  Kind kind_ = Kind::kAbsolute;
  absl::Duration offset_;  // From the start, the end, midnight or 1970.
  std::optional<absl::CivilDay> day_;  // For kLocal.
};

// "250ms", "1.5 min" or "1h30m", in any letter case. Never negative.
std::optional<absl::Duration> ParseLengthOfTime(std::string_view text);

// "2026-03-01T14:05:30.250+01:00", which Parse() takes.
std::string FormatTime(int64_t nanos, absl::TimeZone zone);

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_TIME_BOUND_H_
