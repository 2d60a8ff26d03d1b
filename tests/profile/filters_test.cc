#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/match.h"
#include "absl/time/time.h"
#include "catch2/catch_test_macros.hpp"
#include "profile/name_pattern.h"
#include "profile/time_bound.h"
#include "tests/support/files.h"

namespace jfrw::profile {

namespace {

constexpr int64_t kSecond = 1'000'000'000;
constexpr int64_t kHour = 3600 * kSecond;
constexpr int64_t kStart = 1'700'000'000 * kSecond;  // 2023-11-14 22:13:20 UTC.

// The milliseconds after kStart, or the error.
std::string Resolved(std::string_view text, int64_t length = 3 * kHour,
                     absl::TimeZone zone = absl::FixedTimeZone(3600)) {
  const absl::StatusOr<TimeBound> bound = TimeBound::Parse(text, zone);
  const absl::StatusOr<int64_t> time =
      bound.ok() ? bound->Resolve(kStart, kStart + length) : bound.status();
  return time.ok() ? std::to_string((*time - kStart) / 1'000'000)
                   : std::string(time.status().message());
}

TEST_CASE("a time is an offset, a time of day or ISO 8601") {
  for (const char* const text :
       {"90s", " 90 S ", "1.5min", "1m30s", "90000ms", "-2h58m30sec",
        "23:14:50", "23:14:50.000", "2023-11-14T23:14:50",
        "2023-11-14 23:14:50", "2023-11-14t22:14:50z",
        "2023-11-14T17:14:50-05:00"}) {
    CAPTURE(text);
    CHECK(Resolved(text) == "90000");
  }
  CHECK(Resolved("0") == "0");
  CHECK(Resolved("-0s") == "10800000");
  CHECK(Resolved("0:13:20.25") == "3600250");  // After midnight.
  CHECK(Resolved("2023-11-15") == "2800000");
  CHECK(Resolved("23:13") == "-20000");  // The nearest, though outside.
  for (const char* const text :
       {"", "90", "-", "--5s", "inf", "infinite-future", "25:00", "14:05x",
        "2023-13-01", "soon"}) {
    CAPTURE(text);
    CHECK(absl::StrContains(Resolved(text), "is not a time"));
  }
}

// A zone whose clocks go back from UTC+2 to UTC+1 at 23:00 UTC on that day.
absl::TimeZone ZoneWithARepeatedHour() {
  std::string file = std::string("TZif").append(16, '\0');
  const auto add = [&](uint32_t number) {
    for (int shift = 24; shift >= 0; shift -= 8)
      file += static_cast<char>(number >> shift);
  };
  for (const uint32_t count : {0, 0, 0, 1, 2, 4}) add(count);
  add(1'700'002'800);
  file += '\1';
  for (const uint32_t offset : {7200, 3600}) {
    add(offset);
    file.append(2, '\0');
  }
  file.append("ABC\0", 4);
  const test::TempDir dir;
  test::WriteFile(dir.Path("zone"), file);
  absl::TimeZone zone;
  REQUIRE(absl::LoadTimeZone(dir.Path("zone"), &zone));
  return zone;
}

TEST_CASE("a local time that the recording holds twice is an error") {
  CHECK(absl::StrContains(
      Resolved("23:30", 25 * kHour),
      "twice; write 2023-11-14T23:30:00.000+01:00 or 2023-11-15T23:30"));
  CHECK(Resolved("12:13:20", 25 * kHour) == "46800000");
  CHECK(absl::StrContains(Resolved("12:00", 60'000 * kHour), "twice"));
  const absl::TimeZone zone = ZoneWithARepeatedHour();
  CHECK(absl::StrContains(Resolved("00:30", 3 * kHour, zone), "twice"));
  CHECK(Resolved("00:30", kHour, zone) == "1000000");
}

TEST_CASE("a glob matches the whole name") {
  CHECK(MatchesGlob("*", ""));
  CHECK(MatchesGlob("a*b*c", "abbcbc"));
  CHECK(MatchesGlob("a?c**", "abc"));
  CHECK(!MatchesGlob("a*b", "abc"));
  CHECK(!MatchesGlob("b*", "abc"));
  CHECK(!MatchesGlob("abc?", "abc"));
  CHECK(MatchesEventType("gc*", "jdk.GCPhasePause"));
  CHECK(MatchesEventType("JDK.*pause", "jdk.GCPhasePause"));
  CHECK(!MatchesEventType("jdk", "jdk.GCPhasePause"));
}

}  // namespace

}  // namespace jfrw::profile
