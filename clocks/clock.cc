#include "clocks/clock.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "clocks/counter_rate.h"
#include "clocks/posix_clock.h"

namespace jfrw {
namespace {

using internal::kNanosPerSecond;

template <clockid_t kId>
int64_t ReadPosix(void* /*context*/) {
  return internal::ReadNanos(kId);
}

}  // namespace

Clock::Clock()
    : read_(ReadPosix<CLOCK_MONOTONIC>),
      fixed_rate_(kNanosPerSecond),
      name_("monotonic") {}

absl::StatusOr<Clock> Clock::Named(std::string_view name) {
  return internal::NoThrow([&]() -> absl::StatusOr<Clock> {
    Clock clock;
    clock.name_ = absl::AsciiStrToLower(absl::StripAsciiWhitespace(name));
    if (clock.name_ == "monotonic_raw") {
      clock.read_ = ReadPosix<CLOCK_MONOTONIC_RAW>;
    } else if (clock.name_ == "boottime") {
      clock.read_ = ReadPosix<CLOCK_BOOTTIME>;
    } else if (clock.name_ == "tsc") {
      JFRW_RETURN_IF_ERROR(internal::CheckCpuCounter());
      clock.read_ = nullptr;
      clock.measured_rate_ = std::make_shared<internal::CounterRate>();
    } else if (clock.name_ != "monotonic") {
      return absl::InvalidArgumentError(
          absl::StrCat("unknown clock ", internal::Quote(name),
                       "; use monotonic, monotonic_raw, boottime or tsc"));
    }
    return clock;
  });
}

absl::StatusOr<Clock> Clock::Custom(std::string_view name, ReadFunction read,
                                    void* context, int64_t ticks_per_second) {
  return internal::NoThrow([&]() -> absl::StatusOr<Clock> {
    if (name.empty() || read == nullptr || ticks_per_second <= 0) {
      return absl::InvalidArgumentError(
          "a custom clock needs a name, a function and a positive rate");
    }
    Clock clock;
    clock.name_ = name;
    clock.read_ = read;
    clock.context_ = context;
    clock.fixed_rate_ = ticks_per_second;
    return clock;
  });
}

int64_t Clock::TicksPerSecond() const {
  return measured_rate_ ? measured_rate_->FinalTicksPerSecond() : fixed_rate_;
}

int64_t Clock::ToTicks(std::chrono::nanoseconds span) const {
  const int64_t rate =
      measured_rate_ ? measured_rate_->EstimatedTicksPerSecond() : fixed_rate_;
  return static_cast<int64_t>(std::clamp<__int128_t>(
      __int128_t{span.count()} * rate / kNanosPerSecond, INT64_MIN, INT64_MAX));
}

}  // namespace jfrw
