#include "profile/time_bound.h"

#include <algorithm>
#include <cstddef>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/status.h"

namespace jfrw::profile {

namespace {

constexpr absl::Duration kDay = absl::Hours(24);

// absl::ParseTime() also takes words for infinity.
bool ParseAs(const std::string& format, std::string_view text,
             absl::Time& time) {
  return absl::ascii_isdigit(text[0]) &&
         absl::ParseTime(format, text, &time, nullptr);
}

}  // namespace

absl::StatusOr<TimeBound> TimeBound::Parse(std::string_view text,
                                           absl::TimeZone zone) {
  TimeBound bound;
  bound.text_ = text;
  bound.zone_ = zone;
  text = absl::StripAsciiWhitespace(text);
  if (!text.empty() && (bound.ParseOffset(text) || bound.ParseDateOrTime(text)))
    return bound;
  return absl::InvalidArgumentError(
      internal::Quote(text) +
      " is not a time; write an offset from the start (90s, 1.5min), one from "
      "the end (-30s), a time of day (14:05:30) or ISO 8601 "
      "(2026-03-01T14:05:30Z)");
}

bool TimeBound::ParseOffset(std::string_view text) {
  const bool from_end = absl::ConsumePrefix(&text, "-");
  kind_ = from_end ? Kind::kFromEnd : Kind::kFromStart;
  const std::optional<absl::Duration> length = ParseLengthOfTime(text);
  if (length) offset_ = *length;
  return length.has_value();
}

bool TimeBound::ParseDateOrTime(std::string_view text) {
  std::string iso = absl::AsciiStrToUpper(text);
  constexpr size_t kDateSize = sizeof "2026-03-01" - 1;
  const bool has_date = iso.size() >= kDateSize && iso[4] == '-';
  if (has_date && iso.size() == kDateSize) iso += "T00:00";
  if (has_date && iso[kDateSize] == ' ') iso[kDateSize] = 'T';
  absl::Time time;
  for (const char* const clock : {"%H:%M:%E*S", "%H:%M"}) {
    const std::string format = absl::StrCat(has_date ? "%Y-%m-%dT" : "", clock);
    if (ParseAs(format, iso, time)) {
      const absl::CivilDay day = absl::ToCivilDay(time, absl::UTCTimeZone());
      kind_ = Kind::kLocal;
      offset_ = time - absl::FromCivil(day, absl::UTCTimeZone());
      if (has_date) day_ = day;
      return true;
    }
    if (has_date && ParseAs(format + "%Ez", iso, time)) {
      kind_ = Kind::kAbsolute;
      offset_ = time - absl::UnixEpoch();
      return true;
    }
  }
  return false;
}

absl::StatusOr<absl::Time> TimeBound::ResolveLocal(absl::Time start,
                                                   absl::Time end) const {
  absl::Duration fraction;
  const int64_t seconds =
      absl::IDivDuration(offset_, absl::Seconds(1), &fraction);
  const auto distance = [&](absl::Time time) {
    return std::max({start - time, time - end, absl::ZeroDuration()});
  };
  // A longer recording has any time of day twice within its first three days.
  const absl::CivilDay last = day_.value_or(
      absl::ToCivilDay(std::min(end, start + 3 * kDay), zone_) + 1);
  absl::Time best = absl::InfiniteFuture();
  for (absl::CivilDay day = day_.value_or(absl::ToCivilDay(start, zone_) - 1);
       day <= last; ++day) {
    // These differ when the clocks go back.
    const absl::TimeZone::TimeInfo info =
        zone_.At(absl::CivilSecond(day) + seconds);
    const bool is_repeated = info.kind == absl::TimeZone::TimeInfo::REPEATED;
    for (absl::Time time : {info.pre, is_repeated ? info.post : info.pre}) {
      time += fraction;
      if (time != best && distance(time) == absl::ZeroDuration() &&
          distance(best) == absl::ZeroDuration()) {
        return absl::InvalidArgumentError(absl::StrCat(
            "the recording holds ", internal::Quote(text_), " twice; write ",
            FormatTime(absl::ToUnixNanos(best), zone_), " or ",
            FormatTime(absl::ToUnixNanos(time), zone_)));
      }
      if (best == absl::InfiniteFuture() || distance(time) < distance(best))
        best = time;
    }
  }
  return best;
}

absl::StatusOr<int64_t> TimeBound::Resolve(int64_t start, int64_t end) const {
  absl::Time time = absl::UnixEpoch() + offset_;
  if (kind_ == Kind::kFromStart) time = absl::FromUnixNanos(start) + offset_;
  if (kind_ == Kind::kFromEnd) time = absl::FromUnixNanos(end) - offset_;
  if (kind_ == Kind::kLocal) {
    JFRW_ASSIGN_OR_RETURN(time, ResolveLocal(absl::FromUnixNanos(start),
                                             absl::FromUnixNanos(end)));
  }
  return absl::ToUnixNanos(time);  // Saturates.
}

std::optional<absl::Duration> ParseLengthOfTime(std::string_view text) {
  const std::string plain = absl::StrReplaceAll(
      absl::AsciiStrToLower(absl::StripAsciiWhitespace(text)),
      {{" ", ""}, {"min", "m"}, {"sec", "s"}, {"µ", "u"}});
  absl::Duration length;
  if (absl::ParseDuration(plain, &length) && length >= absl::ZeroDuration() &&
      length < absl::InfiniteDuration()) {
    return length;
  }
  return std::nullopt;
}

std::string FormatTime(int64_t nanos, absl::TimeZone zone) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E3S%Ez", absl::FromUnixNanos(nanos),
                          zone);
}

}  // namespace jfrw::profile
