#include "tools/cli/report/text.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "jfr_format/utf8.h"
#include "tools/cli/read_profile.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli::report {
namespace {

using profile::Weight;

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

std::string Shortened(std::string_view text, size_t limit) {
  constexpr std::string_view kGap = "...";
  constexpr size_t kLeast = 16;
  limit = std::max(limit, kLeast);
  std::string whole = Printable(text);
  if (whole.size() <= limit) return whole;
  // A name's end says more than its package.
  const std::string_view head = format::CutUtf8(whole, limit / 4);
  size_t tail = whole.size() - (limit - head.size() - kGap.size());
  while ((whole[tail] & 0xC0) == 0x80) ++tail;
  return absl::StrCat(head, kGap, whole.substr(tail));
}

std::string FoldedNote(const Row& row) {
  return row.folded.empty()
             ? ""
             : absl::StrCat(" (+", CountOf(row.folded.size(), "caller"), ")");
}

void Text::Line(std::string_view line) { text_ += Printable(line) + "\n"; }

void Text::Heading(std::string_view line) {
  text_ += "\n";
  Line(line);
}

void Text::Field(std::string_view name, std::string_view value) {
  std::string label = absl::StrCat(name, ":");
  while (!value.empty()) {
    size_t size = value.size();
    if (size > kValueColumns) {
      size_t comma = value.rfind(", ", kValueColumns - 1);
      if (comma == std::string_view::npos) comma = value.find(", ");
      if (comma != std::string_view::npos) size = comma + 1;
    }
    Line(absl::StrFormat("%-9s %s", label, value.substr(0, size)));
    value.remove_prefix(std::min(size + 1, value.size()));
    label.clear();
  }
}

void Text::Columns(std::string_view count, const Scale& scale,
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

void Text::Share(const Weight& weight, const Scale& scale,
                 std::string_view name) {
  Line(absl::StrFormat("%7.1f%% %10d %s  %s", 100 * scale.Share(weight),
                       weight.count, Amounts(weight, scale), name));
}

void Text::Shares(const Rows& rows, const Scale& scale,
                  const std::string& prefix) {
  for (const Row& row : rows.shown) {
    Share(row.weight, scale, absl::StrCat(prefix, row.label, FoldedNote(row)));
    for (const Rows& details : row.details)
      Shares(details, scale,
             absl::StrCat("  ", details.relation,
                          details.relation.empty() ? "" : " "));
  }
  if (rows.more > 0)
    Remark(absl::StrCat(prefix, "... and ", rows.more, " more"));
}

void Text::Remark(std::string_view text) {
  Line(absl::StrCat(std::string(name_column_, ' '), text));
}

}  // namespace jfrw::cli::report
