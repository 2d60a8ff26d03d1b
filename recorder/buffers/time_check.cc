#include "recorder/buffers/time_check.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <string_view>

#include "clocks/posix_clock.h"

namespace jfrw::internal {
namespace {

using namespace std::chrono_literals;

bool IsCustom(const Clock& clock) {
  constexpr std::string_view kBuiltIn[] = {"monotonic", "monotonic_raw",
                                           "boottime", "tsc"};
  return std::ranges::count(kBuiltIn, clock.name()) == 0;
}

// Whether it is within a day of the wall clock in seconds, or in ms, us or ns.
bool IsWallTime(int64_t number) {
  constexpr int64_t kDay = std::chrono::nanoseconds(24h).count();
  const int64_t wall = ReadNanos(CLOCK_REALTIME);
  return std::ranges::any_of(
      std::array{1, 1000, 1'000'000, 1'000'000'000}, [&](int64_t unit) {
        return number >= (wall - kDay) / unit && number <= (wall + kDay) / unit;
      });
}

}  // namespace

// A caller's clock may start at 0, or replay other times.
TimeCheck::TimeCheck(const Clock& clock)
    : is_custom_(IsCustom(clock)),
      earliest_(clock.Now()),
      slack_(clock.ToTicks(is_custom_ ? 3650 * 24h : 1h)) {}

const char* TimeCheck::ProblemWith(int64_t ticks, int64_t now) const noexcept {
  const bool is_future = __int128_t{ticks} - now > slack_;
  if ((is_future || (!is_custom_ && ticks < earliest_)) && IsWallTime(ticks))
    return "a time is from the wall clock; read the recorder's clock";
  if (is_future)
    return "a time is far in the future; read the recorder's clock";
  return ticks <= 0 && !is_custom_
             ? "a time is 0 or negative; read the recorder's clock, or give "
               "the value for now"
             : nullptr;
}

}  // namespace jfrw::internal
