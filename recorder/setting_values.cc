#include "recorder/setting_values.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace jfrw::internal {
namespace {

using absl::EqualsIgnoreCase;
using absl::StripAsciiWhitespace;
using std::chrono::nanoseconds;
using namespace std::chrono_literals;

constexpr std::pair<std::string_view, nanoseconds> kUnits[] = {
    {"d", 24h},  {"h", 1h},   {"m", 1min}, {"s", 1s},
    {"ms", 1ms}, {"us", 1us}, {"ns", 1ns}, {"min", 1min}};
constexpr std::pair<std::string_view, Period> kChunkPeriods[] = {
    {"beginChunk", kBeginChunk},
    {"endChunk", kEndChunk},
    {"everyChunk", kEveryChunk}};

std::optional<nanoseconds> ToTime(std::string_view text) {
  text = StripAsciiWhitespace(text);
  if (EqualsIgnoreCase(text, "infinity")) return nanoseconds::max();
  if (text == "0") return 0ns;
  const size_t digits =
      std::min(text.size(), text.find_first_not_of("0123456789."));
  double number = 0;
  if (!absl::SimpleAtod(text.substr(0, digits), &number)) return std::nullopt;
  for (const auto& [name, unit] : kUnits) {
    if (!EqualsIgnoreCase(StripAsciiWhitespace(text.substr(digits)), name))
      continue;
    const double nanos = std::round(number * static_cast<double>(unit.count()));
    return nanos < 9e18 ? nanoseconds(static_cast<int64_t>(nanos))
                        : nanoseconds::max();
  }
  return std::nullopt;
}

// The largest unit that divides `time`.
const auto& UnitOf(nanoseconds time) {
  return *std::ranges::find_if(
      kUnits, [&](const auto& unit) { return time % unit.second == 0ns; });
}

std::optional<bool> ToBool(std::string_view text) {
  if (EqualsIgnoreCase(text, "true")) return true;
  return EqualsIgnoreCase(text, "false") ? std::optional(false) : std::nullopt;
}

std::optional<Period> ToPeriod(std::string_view text) {
  for (const auto& [name, period] : kChunkPeriods) {
    if (EqualsIgnoreCase(text, name)) return period;
  }
  const std::optional<nanoseconds> time = ToTime(text);
  return time && *time >= 1ms ? time : std::nullopt;
}

std::optional<Rate> ToRate(std::string_view text) {
  if (EqualsIgnoreCase(text, "off")) return Rate{};
  const size_t slash = text.find('/');
  Rate rate{.count = 1};
  if (slash != std::string_view::npos &&
      (!absl::SimpleAtoi(text.substr(0, slash), &rate.count) || rate.count < 0))
    return std::nullopt;
  const std::optional<nanoseconds> per =
      slash == std::string_view::npos
          ? ToTime(text)
          : ToTime(absl::StrCat("1", text.substr(slash + 1)));
  if (!per ||
      (slash != std::string_view::npos &&
       text.find_first_of("0123456789.", slash) != std::string_view::npos))
    return std::nullopt;
  rate.per = std::min<nanoseconds>(*per, 365 * 24h);
  return rate;
}

constexpr char kPeriodSyntax[] =
    "a time of at least 1 ms, beginChunk, endChunk or everyChunk";

absl::Status WrongValue(std::string_view name, std::string_view syntax,
                        std::string_view value) {
  return absl::InvalidArgumentError(
      absl::StrCat(name, " takes ", syntax, ", not ", Quote(value)));
}

}  // namespace

absl::StatusOr<Period> ParsePeriod(std::string_view text) {
  if (const auto period = ToPeriod(StripAsciiWhitespace(text))) return *period;
  return WrongValue("period", kPeriodSyntax, text);
}

std::string PeriodText(Period period) {
  for (const auto& [name, known] : kChunkPeriods) {
    if (period == known) return std::string(name);
  }
  if (period == Period::max()) return "infinity";
  // JMC does not know the JDK's "m" for minutes.
  const auto& [name, unit] = period % 1s == 0ns ? kUnits[3] : UnitOf(period);
  return absl::StrCat(period / unit, " ", name);
}

std::string Rate::Text() const {
  if (per == 0ns) return "off";
  const auto& [name, unit] = UnitOf(per);
  return per == unit ? absl::StrCat(count, "/", name) : PeriodText(per);
}

absl::Status EventSettings::Set(const Setting& setting) {
  const std::string_view name = StripAsciiWhitespace(setting.name);
  const std::string_view value = StripAsciiWhitespace(setting.value);
  const auto set = [&](auto& target, auto parsed, std::string_view syntax) {
    if (!parsed) return WrongValue(name, syntax, value);
    target = parsed;
    return absl::OkStatus();
  };
  const auto is = [&](std::string_view known) {
    return EqualsIgnoreCase(name, known);
  };
  if (is("enabled")) return set(enabled, ToBool(value), "true or false");
  if (is("stackTrace")) return set(stack_trace, ToBool(value), "true or false");
  if (is("threshold"))
    return set(threshold, ToTime(value), "a time such as 20 ms");
  if (is("period")) return set(period, ToPeriod(value), kPeriodSyntax);
  if (is("throttle"))
    return set(throttle, ToRate(value), "a rate such as 150/s, or off");
  // These are in the JDK's own files, and only HotSpot can act on them.
  if (is("cutoff") || is("level") || is("filter")) return absl::OkStatus();
  return absl::UnimplementedError(
      absl::StrCat("the setting ", Quote(name),
                   " is ignored; there are enabled, threshold, period, "
                   "stackTrace and throttle"));
}

}  // namespace jfrw::internal
