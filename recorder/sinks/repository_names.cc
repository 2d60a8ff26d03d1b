#include "recorder/sinks/repository_names.h"

#include <chrono>
#include <ctime>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/after_fork.h"
#include "base/thread.h"
#include "clocks/posix_clock.h"

namespace jfrw::internal {
namespace {

// Takes `before`, then `digits` digits, or if that is 0, all that there are.
bool Take(std::string_view& text, std::string_view before, size_t digits,
          uint64_t& value) {
  if (!absl::ConsumePrefix(&text, before)) return false;
  size_t count = 0;
  for (value = 0; count < text.size() && text[count] >= '0' &&
                  text[count] <= '9' && (digits == 0 || count < digits);
       ++count) {
    value = value * 10 + (text[count] - '0');
  }
  text.remove_prefix(count);
  return count != 0 && (digits == 0 || count == digits);
}

}  // namespace

ChunkName ChunkName::OfNewRun(bool compressed) {
  const int64_t nanos = ReadNanos(CLOCK_REALTIME);
  const tm utc = UniversalTime(nanos / kNanosPerSecond);
  char date[32];
  strftime(date, sizeof date, "%Y%m%d-%H%M%S", &utc);
  return {
      .run = absl::StrCat("jfrw-", date, ".",
                          absl::Dec(nanos % kNanosPerSecond, absl::kZeroPad9),
                          "-", CurrentThreadId(), "-"),
      .run_nanos = nanos,
      .compressed = compressed};
}

std::optional<ChunkName> ChunkName::Parse(std::string_view name) {
  namespace chrono = std::chrono;
  std::string_view rest = name;
  uint64_t date = 0;
  uint64_t time = 0;
  uint64_t nanos = 0;
  uint64_t thread = 0;
  if (!Take(rest, "jfrw-", 8, date) || !Take(rest, "-", 6, time) ||
      !Take(rest, ".", 9, nanos) || !Take(rest, "-", 0, thread)) {
    return std::nullopt;
  }
  ChunkName parsed{.run{name.substr(0, name.size() - rest.size() + 1)}};
  if (!Take(rest, "-", 10, parsed.serial)) return std::nullopt;
  parsed.is_open = absl::ConsumePrefix(&rest, ".open");
  parsed.compressed = rest == ".jfr.zst";
  const int year = static_cast<int>(date / 10000);
  const chrono::year_month_day day(chrono::year(year),
                                   chrono::month(date / 100 % 100),
                                   chrono::day(date % 100));
  constexpr int kLastYearInNanos = 2261;
  if ((!parsed.compressed && rest != ".jfr") || !day.ok() || year < 1970 ||
      year > kLastYearInNanos) {
    return std::nullopt;
  }
  const chrono::nanoseconds start =
      chrono::sys_days(day).time_since_epoch() + chrono::hours(time / 10000) +
      chrono::minutes(time / 100 % 100) + chrono::seconds(time % 100) +
      chrono::nanoseconds(nanos);
  parsed.run_nanos = start.count();
  return parsed;
}

std::string ChunkName::Format() const {
  return absl::StrCat(run, absl::Dec(serial, absl::kZeroPad10),
                      is_open ? ".open" : "", compressed ? ".jfr.zst" : ".jfr");
}

bool IsJoinedName(std::string_view name) {
  uint64_t number = 0;
  return Take(name, "jfrw-", 0, number) && Take(name, "-", 8, number) &&
         Take(name, "-", 6, number) &&
         (name == ".jfr" || (Take(name, "-", 0, number) && name == ".jfr"));
}

bool IsTemporaryName(std::string_view name) {
  uint64_t number = 0;
  return Take(name, ".jfrw-", 0, number) && Take(name, "-", 0, number) &&
         name == ".tmp";
}

}  // namespace jfrw::internal
