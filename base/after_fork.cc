#include "base/after_fork.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <climits>
#include <thread>

#include "base/thread.h"

namespace jfrw::internal {
namespace {

constinit pid_t loaded_by = 0;

// Before the constructors that have no priority, which may fork or record.
[[gnu::constructor(101)]] void NoteProcess() { loaded_by = getpid(); }

constexpr long kUnknown = LONG_MIN;
constinit std::atomic<long> utc_offset{kUnknown};  // In seconds.

tm AskLibc(time_t time) {
  tm local{};
  localtime_r(&time, &local);
  utc_offset.store(local.tm_gmtoff);
  return local;
}

long OffsetInChild(time_t time) {
  if (const long known = utc_offset.load(); known != kUnknown) return known;
  auto thread = StartThread("jfrw-zone", [time] { AskLibc(time); });
  if (!thread.ok()) return 0;
  for (int i = 0; i < 200 && utc_offset.load() == kUnknown; ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  long offset = kUnknown;
  if (utc_offset.compare_exchange_strong(offset, 0)) {
    thread->detach();
    return 0;
  }
  thread->join();
  return offset;
}

// gmtime_r() takes the same lock as localtime_r().
tm AtOffset(time_t time, long offset) {
  const std::chrono::sys_seconds shifted{std::chrono::seconds(time + offset)};
  const auto day = std::chrono::floor<std::chrono::days>(shifted);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(shifted - day);
  return {.tm_sec = static_cast<int>(clock.seconds().count()),
          .tm_min = static_cast<int>(clock.minutes().count()),
          .tm_hour = static_cast<int>(clock.hours().count()),
          .tm_mday = static_cast<int>(unsigned{date.day()}),
          .tm_mon = static_cast<int>(unsigned{date.month()}) - 1,
          .tm_year = int{date.year()} - 1900,
          .tm_gmtoff = offset};
}

}  // namespace

bool IsForkedChild() noexcept {
  return loaded_by != 0 && getpid() != loaded_by;
}

tm UniversalTime(time_t time) { return AtOffset(time, 0); }

tm LocalTime(time_t time) {
  return IsForkedChild() ? AtOffset(time, OffsetInChild(time)) : AskLibc(time);
}

}  // namespace jfrw::internal
