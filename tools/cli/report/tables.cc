#include "tools/cli/report/tables.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tools/cli/read_profile.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {

using profile::Profile;
using profile::Weight;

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

void Tables::Line(std::string_view line) { text_ += Printable(line) + "\n"; }

void Tables::Heading(std::string_view line) {
  text_ += "\n";
  Line(line);
}

void Tables::Columns(std::string_view count, std::string_view name) {
  Heading(absl::StrFormat("%8s %10s %11s  %s", "Share", count, "Time", name));
}

void Tables::Share(const Weight& weight, const Scale& scale,
                   std::string_view name) {
  Line(absl::StrFormat(
      "%7.1f%% %10d %11s  %s", Percent(scale.Of(weight), scale.Of(scale.whole)),
      weight.count, weight.nanos == 0 ? "-" : FormatNanos(weight.nanos), name));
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
    Line(absl::StrFormat("%33s%s... and %d more", "", prefix, count - limit));
}

}  // namespace jfrw::cli
