#include "tools/cli/report/tables.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tools/cli/read_profile.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {

using profile::Profile;
using profile::Weight;

namespace {

// The columns between the count and the name.
std::string Amounts(const Weight& weight, const Scale& scale) {
  if (scale.memory == Scale::Memory::kNo)
    return absl::StrFormat("%11s",
                           weight.nanos == 0 ? "-" : FormatNanos(weight.nanos));
  return absl::StrFormat(
      "%11s %13s", weight.bytes == 0 ? "-" : FormatBytes(weight.bytes),
      scale.memory == Scale::Memory::kWithRate
          ? FormatRate(weight.bytes, scale.recorded_nanos)
          : FormatNanos(
                static_cast<uint64_t>(std::min(weight.MeanAge(), 0x1p63))));
}

}  // namespace

Row Row::OfMethod(const Profile& profile, uint32_t method,
                  const Weight& weight) {
  const Profile::Method& named = profile.methods[method];
  return {weight, profile.names[named.class_name], profile.names[named.name]};
}

std::string Row::Text() const {
  return absl::StrCat(class_name, class_name.empty() ? "" : ".", name,
                      tid == 0 ? "" : absl::StrCat(" (tid ", tid, ")"));
}

bool Row::SortsBefore(const Row& other) const {
  // Rows that share a long name share its address.
  if (class_name.data() != other.class_name.data())
    return class_name < other.class_name;
  return name.data() != other.name.data() ? name < other.name : tid < other.tid;
}

double Percent(uint64_t part, uint64_t whole) {
  return 100.0 * static_cast<double>(part) /
         static_cast<double>(std::max<uint64_t>(whole, 1));
}

std::string FormatBytes(uint64_t bytes) {
  constexpr std::string_view kUnits[] = {"KiB", "MiB", "GiB",
                                         "TiB", "PiB", "EiB"};
  if (bytes < 1024) return absl::StrCat(bytes, " B");
  double value = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; value >= 1023.995; ++unit) value /= 1024;
  return absl::StrFormat("%.2f %s", value, kUnits[unit]);
}

std::string FormatRate(uint64_t bytes, uint64_t nanos) {
  if (nanos == 0) return "-";
  const double rate =
      static_cast<double>(bytes) * 1e9 / static_cast<double>(nanos);
  return FormatBytes(static_cast<uint64_t>(std::min(rate, 0x1p63))) + "/s";
}

void Tables::Line(std::string_view line) { text_ += Printable(line) + "\n"; }

void Tables::Heading(std::string_view line) {
  text_ += "\n";
  Line(line);
}

void Tables::Columns(std::string_view count, const Scale& scale,
                     std::string_view name) {
  std::string line =
      absl::StrFormat("%8s %10s %11s ", "Share", count,
                      scale.memory == Scale::Memory::kNo ? "Time" : "Bytes");
  if (scale.memory != Scale::Memory::kNo) {
    absl::StrAppendFormat(
        &line, "%13s ",
        scale.memory == Scale::Memory::kWithRate ? "Rate" : "Mean age");
  }
  name_column_ = line.size() + 1;
  Heading(absl::StrCat(line, " ", name));
}

void Tables::Share(const Weight& weight, const Scale& scale,
                   std::string_view name) {
  Line(absl::StrFormat("%7.1f%% %10d %s  %s",
                       Percent(scale.Of(weight), scale.Of(scale.whole)),
                       weight.count, Amounts(weight, scale), name));
}

void Tables::Heaviest(std::vector<Row> rows, const Scale& scale, size_t limit,
                      std::string_view prefix) {
  const size_t shown = std::min(limit, rows.size());
  std::ranges::partial_sort(rows, rows.begin() + static_cast<ptrdiff_t>(shown),
                            [&](const Row& a, const Row& b) {
                              return scale.Of(a.weight) != scale.Of(b.weight)
                                         ? scale.Of(a.weight) >
                                               scale.Of(b.weight)
                                         : a.SortsBefore(b);
                            });
  for (size_t i = 0; i < shown; ++i)
    Share(rows[i].weight, scale, absl::StrCat(prefix, rows[i].Text()));
  More(rows.size(), limit, prefix);
}

void Tables::More(size_t count, size_t limit, std::string_view prefix) {
  if (count > limit)
    Line(absl::StrCat(std::string(name_column_, ' '), prefix, "... and ",
                      count - limit, " more"));
}

}  // namespace jfrw::cli
