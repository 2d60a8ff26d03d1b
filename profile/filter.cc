#include "profile/filter.h"

#include <algorithm>
#include <cstddef>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "base/status.h"
#include "jfr_format/utf8.h"
#include "profile/time_bound.h"

namespace jfrw::profile {
namespace {

using internal::Quote;

constexpr size_t kHalfDigits = 16;

std::optional<uint64_t> ParseHalf(std::string_view digits) {
  uint64_t value = 0;
  if (digits.size() > kHalfDigits ||
      !std::ranges::all_of(digits, absl::ascii_isxdigit) ||
      !absl::SimpleHexAtoi(digits, &value)) {
    return std::nullopt;
  }
  return value;
}

// The trace id in a W3C header, VERSION-TRACE-PARENT-FLAGS, or else `text`.
std::string_view TraceDigits(std::string_view text) {
  if (absl::ConsumePrefix(&text, "traceparent"))
    text.remove_prefix(std::min(text.find_first_not_of(":= \t"), text.size()));
  const std::vector<std::string_view> parts = absl::StrSplit(text, '-');
  const bool is_header = parts.size() >= 4 && parts[0].size() == 2 &&
                         parts[1].size() == 2 * kHalfDigits;
  return is_header ? parts[1] : absl::StripPrefix(text, "0x");
}

absl::Status AddPattern(std::string_view flag, std::string_view text,
                        std::vector<std::string>& patterns) {
  constexpr size_t kMaxBytes = 4096;
  text = absl::StripAsciiWhitespace(text);
  if (text.empty() || text.size() > kMaxBytes) {
    return absl::InvalidArgumentError(
        absl::StrCat(flag, " needs a value of 1 to ", kMaxBytes, " bytes"));
  }
  patterns.emplace_back(text);
  return absl::OkStatus();
}

std::string Describe(Period period) {
  const absl::TimeZone zone = absl::LocalTimeZone();
  return absl::StrCat(FormatTime(period.begin, zone), " to ",
                      FormatTime(period.end, zone));
}

}  // namespace

bool Filter::Span::Matches(uint64_t span_id, std::string_view span_name) const {
  return id == span_id ||
         absl::EqualsIgnoreCase(name, absl::StripAsciiWhitespace(span_name));
}

std::string Filter::Span::AsFlag() const { return "--span " + Quote(name); }

bool Filter::Trace::Matches(TraceId trace) const {
  return digits.size() <= kHalfDigits ? trace.low == id.low : trace == id;
}

std::string Filter::Trace::AsFlag() const { return "--trace " + digits; }

absl::Status Filter::AddSpan(std::string_view name_or_id) {
  const std::string_view text = absl::StripAsciiWhitespace(
      format::CutUtf8(absl::StripAsciiWhitespace(name_or_id), kSpanNameBytes));
  if (text.empty()) return absl::InvalidArgumentError("--span needs a value");
  const std::optional<uint64_t> id =
      ParseHalf(absl::StripPrefix(absl::AsciiStrToLower(text), "0x"));
  spans.push_back({std::string(text), id == uint64_t{0} ? std::nullopt : id});
  return absl::OkStatus();
}

absl::Status Filter::AddTrace(std::string_view id_or_traceparent) {
  const std::string text =
      absl::AsciiStrToLower(absl::StripAsciiWhitespace(id_or_traceparent));
  const std::string_view digits = TraceDigits(text);
  const size_t split = digits.size() - std::min(digits.size(), kHalfDigits);
  const auto high = ParseHalf(split == 0 ? "0" : digits.substr(0, split));
  const auto low = ParseHalf(digits.substr(split));
  if (!high || !low || (*high == 0 && *low == 0)) {
    return absl::InvalidArgumentError(
        "--trace takes a trace id of up to 32 hex digits, not all zero, or a "
        "whole traceparent, not " +
        Quote(id_or_traceparent));
  }
  traces.push_back({std::string(digits), {*high, *low}});
  return absl::OkStatus();
}

absl::Status Filter::AddSlowerThan(std::string_view time) {
  const std::optional<absl::Duration> length = ParseLengthOfTime(time);
  if (!length) {
    return absl::InvalidArgumentError(
        "--slower-than takes a time with its unit, as 250ms or 1.5s, not " +
        Quote(time));
  }
  min_nanos = std::min<uint64_t>(min_nanos.value_or(UINT64_MAX),
                                 absl::ToInt64Nanoseconds(*length));
  return absl::OkStatus();
}

absl::Status Filter::AddThread(std::string_view glob) {
  return AddPattern("--thread", glob, threads);
}

absl::Status Filter::AddInclude(std::string_view pattern) {
  return AddPattern("-I", pattern, includes);
}

absl::Status Filter::AddExclude(std::string_view pattern) {
  return AddPattern("-X", pattern, excludes);
}

absl::StatusOr<Period> Filter::Resolve(Period whole) const {
  Period range;
  if (from) {
    JFRW_ASSIGN_OR_RETURN(range.begin, from->Resolve(whole.begin, whole.end));
  }
  if (to) {
    JFRW_ASSIGN_OR_RETURN(range.end, to->Resolve(whole.begin, whole.end));
  }
  if (from && to && range.begin >= range.end) {
    return absl::InvalidArgumentError(
        "--from must be before --to, but they give " + Describe(range));
  }
  if (range.begin <= whole.end && range.end > whole.begin) return range;
  return absl::OutOfRangeError(
      "the range is outside the recording, which runs from " + Describe(whole));
}

std::string Filter::AsFlags() const {
  std::vector<std::string> flags;
  if (from) flags.push_back("--from " + from->text());
  if (to) flags.push_back("--to " + to->text());
  for (const std::string& glob : threads)
    flags.push_back("--thread " + Quote(glob));
  for (const std::string& part : includes) flags.push_back("-I " + Quote(part));
  for (const std::string& part : excludes) flags.push_back("-X " + Quote(part));
  for (const Trace& trace : traces) flags.push_back(trace.AsFlag());
  for (const Span& span : spans) flags.push_back(span.AsFlag());
  if (min_nanos) {
    flags.push_back("--slower-than " +
                    absl::FormatDuration(absl::Nanoseconds(*min_nanos)));
  }
  return absl::StrJoin(flags, " ");
}

}  // namespace jfrw::profile
