#include "session/values.h"

#include <algorithm>
#include <cmath>
#include <csignal>
#include <ctime>
#include <optional>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/after_fork.h"

namespace jfrw::session {
namespace {

using std::chrono::nanoseconds;

struct UnitName {
  std::string_view name;
  uint64_t factor;
};

constexpr uint64_t kSecond = 1'000'000'000;
// The first name of each size is the one that messages use.
constexpr UnitName kTimeUnits[] = {{"d", 86400 * kSecond},
                                   {"h", 3600 * kSecond},
                                   {"min", 60 * kSecond},
                                   {"m", 60 * kSecond},
                                   {"s", kSecond},
                                   {"sec", kSecond},
                                   {"ms", 1'000'000},
                                   {"us", 1000},
                                   {"\u00b5s", 1000},
                                   {"\u03bcs", 1000},
                                   {"ns", 1}};
constexpr UnitName kSizeUnits[] = {{"t", uint64_t{1} << 40},
                                   {"tb", uint64_t{1} << 40},
                                   {"tib", uint64_t{1} << 40},
                                   {"g", 1 << 30},
                                   {"gb", 1 << 30},
                                   {"gib", 1 << 30},
                                   {"m", 1 << 20},
                                   {"mb", 1 << 20},
                                   {"mib", 1 << 20},
                                   {"k", 1 << 10},
                                   {"kb", 1 << 10},
                                   {"kib", 1 << 10},
                                   {"", 1},
                                   {"b", 1}};

std::string Normalize(std::string_view text) {
  return absl::AsciiStrToLower(absl::StripAsciiWhitespace(text));
}

std::string Show(uint64_t value, std::span<const UnitName> units) {
  const auto unit = std::ranges::find_if(
      units, [&](const UnitName& each) { return value % each.factor == 0; });
  return value == 0 ? "0" : absl::StrCat(value / unit->factor, unit->name);
}

struct Quantity {
  double number;
  std::string unit;
};

std::optional<Quantity> Split(std::string_view given) {
  const std::string text = Normalize(given);
  const size_t end =
      std::min(text.find_first_not_of("0123456789."), text.size());
  Quantity quantity{0, Normalize(text.substr(end))};
  if (!absl::SimpleAtod(text.substr(0, end), &quantity.number))
    return std::nullopt;
  return quantity;
}

// Nothing if the unit is not one of `units`.
std::optional<double> Scale(const Quantity& quantity,
                            std::span<const UnitName> units) {
  const auto unit = std::ranges::find(units, quantity.unit, &UnitName::name);
  if (unit == units.end()) return std::nullopt;
  return quantity.number * static_cast<double>(unit->factor);
}

absl::StatusOr<uint64_t> InRange(double value, uint64_t least, uint64_t most,
                                 std::span<const UnitName> units,
                                 std::string_view hint = "") {
  const double rounded = std::round(value);
  if (rounded >= static_cast<double>(least) &&
      rounded <= static_cast<double>(most)) {
    return static_cast<uint64_t>(rounded);
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "must be from ", Show(least, units), " to ", Show(most, units), hint));
}

}  // namespace

absl::StatusOr<nanoseconds> ParseTime(std::string_view text, nanoseconds bare,
                                      nanoseconds least, nanoseconds most) {
  const std::optional<Quantity> quantity = Split(text);
  const bool is_short = bare < std::chrono::seconds(1);
  std::optional<double> nanos;
  if (quantity && quantity->unit.empty()) {
    nanos = quantity->number * static_cast<double>(bare.count());
  } else if (quantity && quantity->unit == "m" && is_short) {
    return absl::InvalidArgumentError("is ambiguous; write ms or min");
  } else if (quantity) {
    nanos = Scale(*quantity, kTimeUnits);
  }
  if (!quantity || !nanos) {
    return absl::InvalidArgumentError(absl::StrCat(
        "is not a time; write a number and ns, us, ms, s, min, h or "
        "d, such as ",
        is_short ? "10ms" : "30s"));
  }
  const auto value = InRange(*nanos, least.count(), most.count(), kTimeUnits,
                             is_short && quantity->unit.empty()
                                 ? " (a bare number is nanoseconds)"
                                 : "");
  if (!value.ok()) return value.status();
  return nanoseconds(*value);
}

absl::StatusOr<uint64_t> ParseSize(std::string_view text, uint64_t least,
                                   uint64_t most) {
  const std::optional<Quantity> quantity = Split(text);
  const auto bytes = quantity ? Scale(*quantity, kSizeUnits) : std::nullopt;
  if (!bytes) {
    return absl::InvalidArgumentError(
        "is not a size; write a number and k, m or g, such as 64m");
  }
  return InRange(*bytes, least, most, kSizeUnits);
}

absl::StatusOr<uint64_t> ParseCount(std::string_view text, uint64_t least,
                                    uint64_t most) {
  uint64_t count = 0;
  if (absl::SimpleAtoi(text, &count) && count >= least && count <= most) {
    return count;
  }
  return absl::InvalidArgumentError(
      absl::StrCat("must be a whole number from ", least, " to ", most));
}

absl::StatusOr<int> ParseSignal(std::string_view text) {
  const std::string lower = Normalize(text);
  std::string_view name = absl::StripPrefix(lower, "sig");
  const UnitName names[] = {{"prof", SIGPROF},
                            {"vtalrm", SIGVTALRM},
                            {"usr1", SIGUSR1},
                            {"urg", SIGURG},
                            {"rtmin", static_cast<uint64_t>(SIGRTMIN)},
                            {"rtmax", static_cast<uint64_t>(SIGRTMAX)}};
  int64_t base = 0;
  for (const UnitName& each : names) {
    if (base == 0 && absl::ConsumePrefix(&name, each.name)) {
      base = static_cast<int64_t>(each.factor);
    }
  }
  int offset = 0;
  const bool has_offset =
      base == 0 || name.starts_with('+') || name.starts_with('-');
  if ((has_offset ? absl::SimpleAtoi(name, &offset) : name.empty()) &&
      base + offset > 0 && base + offset <= SIGRTMAX) {
    return static_cast<int>(base + offset);
  }
  return absl::InvalidArgumentError(
      "is not a signal; write a number, SIGPROF or SIGRTMIN+N");
}

absl::StatusOr<bool> ParseSwitch(std::string_view text) {
  const std::string word = Normalize(text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  return absl::InvalidArgumentError("must be true or false");
}

absl::StatusOr<std::string> ExpandPath(std::string_view pattern, int64_t pid) {
  std::string path;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] != '%') {
      path += pattern[i];
      continue;
    }
    const char code =
        ++i < pattern.size() ? absl::ascii_tolower(pattern[i]) : ' ';
    if (code == 'p') {
      absl::StrAppend(&path, pid);
    } else if (code == 't') {
      const tm local = internal::LocalTime(time(nullptr));
      char text[32];
      path.append(text, strftime(text, sizeof text, "%Y%m%d-%H%M%S", &local));
    } else if (code == '%') {
      path += '%';
    } else {
      return absl::InvalidArgumentError(
          "has an unknown placeholder; write %p for the process id, %t for the "
          "time and %% for a percent sign");
    }
  }
  return path;
}

bool HasTime(std::string_view pattern) {
  for (size_t i = pattern.find('%'); i < pattern.size() - 1;
       i = pattern.find('%', i + 2)) {
    if (absl::ascii_tolower(pattern[i + 1]) == 't') return true;
  }
  return false;
}

bool HasPid(std::string_view pattern) {
  return ExpandPath(pattern, 1).value_or("").size() !=
         ExpandPath(pattern, 10).value_or("").size();
}

}  // namespace jfrw::session
