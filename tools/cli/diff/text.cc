#include "tools/cli/diff/text.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli::diff {
namespace {

std::string Line(const auto& cells, std::string_view name) {
  return absl::StrFormat("%8s %6s %11s %11s %13s %6s  %s\n", cells[0], cells[1],
                         cells[2], cells[3], cells[4], cells[5],
                         Printable(name));
}

std::string Table(const Comparison& comparison,
                  std::span<const Comparison::Row> rows, size_t limit) {
  std::string text = Line(kColumns, "Frame");
  for (const Comparison::Row& row : rows.first(std::min(limit, rows.size()))) {
    text += Line(
        Cells(comparison, row),
        absl::StrCat(row.frame, row.origin.empty() ? "" : " ", row.origin));
  }
  if (rows.size() > limit)
    absl::StrAppend(&text, "  and ", rows.size() - limit, " more\n");
  return text;
}

}  // namespace

std::array<std::string, kColumns.size()> Cells(const Comparison& comparison,
                                               const Comparison::Row& row) {
  return {absl::StrFormat("%+.1f%%", row.change),
          absl::StrFormat("%.1f%%", row.noise),
          comparison.Format(row.amounts[kBefore]),
          comparison.Format(row.amounts[kAfter]),
          absl::StrFormat("%.1f%%", row.shares[kBefore]),
          absl::StrFormat("%.1f%%", row.shares[kAfter])};
}

std::vector<std::string> Summary(const Comparison& comparison,
                                 const BySide<std::string>& names) {
  std::vector<std::string> lines;
  for (const Side side : kSides) {
    const double runs = comparison.samples.run_count[side];
    lines.push_back(absl::StrFormat(
        "%-7s %s: %s%.1f s, %d events", side == kBefore ? "Before:" : "After:",
        names[side], runs > 1 ? absl::StrCat(runs, " runs of ") : "",
        comparison.seconds[side], comparison.events[side]));
  }
  const auto [before, after] = comparison.totals;
  lines.push_back(absl::StrFormat(
      "Total:  %s%s, from %s to %s%s", comparison.view,
      comparison.samples.unit == Samples::Unit::kSamples ? " samples" : "",
      comparison.Format(before), comparison.Format(after),
      before > 0 ? absl::StrFormat(" (%+.1f%%)", 100 * (after / before - 1))
                 : ""));
  if (std::abs(comparison.pace - 1) > 0.03) {
    lines.push_back(absl::StrFormat(
        "Scale:  most code took %.2f times as much, which is put down to %s.",
        comparison.pace,
        comparison.samples.writers_differ ? "the profilers"
                                          : "the load or the machine. If those "
                                            "were equal, use --per second"));
  }
  return lines;
}

std::string Verdict(const Comparison& comparison) {
  const size_t count = comparison.beyond_noise.size();
  if (count == 0) return "No change is larger than noise.";
  return absl::StrFormat("%d %s larger than noise: %+.1f%% net.", count,
                         count == 1 ? "change is" : "changes are",
                         comparison.net_change);
}

std::string Text(const Comparison& comparison, const BySide<std::string>& names,
                 size_t limit) {
  std::string text;
  for (const std::string& line : Summary(comparison, names))
    absl::StrAppend(&text, Printable(line), "\n");
  absl::StrAppend(&text, "\n", Verdict(comparison), "\n");
  if (!comparison.beyond_noise.empty())
    text += Table(comparison, comparison.beyond_noise, limit);
  if (!comparison.within_noise.empty()) {
    absl::StrAppend(&text, "\nThe largest differences that may be noise:\n",
                    Table(comparison, comparison.within_noise, limit));
  }
  absl::StrAppend(&text, "\n", kLegend, "\n");
  for (const std::string& note : comparison.notes)
    absl::StrAppend(&text, "Note: ", Printable(note), "\n");
  return text;
}

}  // namespace jfrw::cli::diff
