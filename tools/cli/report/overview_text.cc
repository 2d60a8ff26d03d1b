#include "tools/cli/report/overview_text.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "profile/views.h"
#include "tools/cli/read_profile.h"

namespace jfrw::cli::report {
namespace {

using profile::Profile;
using profile::Weight;
using Kind = LoadChange::Kind;

// The room that `used` leaves of `columns`.
size_t Room(size_t columns, size_t used) {
  return columns - std::min(columns, used);
}

std::string FormatLevel(const Overview& overview, double level) {
  if (overview.scale.by == &Weight::bytes)
    return FormatBytes(
               static_cast<uint64_t>(std::clamp(level * 1e9, 0.0, 0x1p63))) +
           "/s";
  const bool is_time = overview.scale.by == &Weight::nanos;
  if (!is_time) level *= 1e9;
  const char* unit = "samples/s";
  if (is_time)
    unit = overview.view->name == profile::kCpuView ? "cores" : "threads";
  return absl::StrFormat("%.*f %s", level >= 10 ? 0 : 2, std::max(level, 0.0),
                         unit);
}

void WriteLoad(const Overview& overview, bool is_utf8, Text& out) {
  constexpr int kSteps = 8;
  constexpr std::string_view kBlocks[kSteps] = {"▁", "▂", "▃", "▄",
                                                "▅", "▆", "▇", "█"};
  constexpr std::string_view kAscii[kSteps] = {"_", ".", ":", "-",
                                               "=", "+", "*", "#"};
  if (overview.levels.empty()) return;
  const auto& marks = is_utf8 ? kBlocks : kAscii;
  const double peak = std::ranges::max(overview.levels);
  std::string line;
  for (const double level : overview.levels) {
    // Rounding leaves a trace of load where there is none.
    const bool is_idle = level <= peak * 1e-6;
    line += is_idle
                ? " "
                : marks[std::clamp<int64_t>(std::llround(level / peak * kSteps),
                                            1, kSteps) -
                        1];
  }
  out.Line(absl::StrCat("Load:     |", line, "|"));
  out.Line(absl::StrCat(
      "          ", overview.view->title, ", ",
      absl::FormatDuration(absl::Nanoseconds(overview.column_nanos)),
      " a column; ", is_utf8 ? "█" : "_.:-=+*#",
      is_utf8 ? " is " : " is up to ", FormatLevel(overview, peak),
      ", and the mean is ", FormatLevel(overview, overview.mean_level)));
}

// Keeps the flags on one line, so that they can be copied.
void WriteWithFlags(std::string_view name, const std::string& text,
                    const std::string& flags, Text& out) {
  if (text.size() + flags.size() + 2 <= Text::kValueColumns) {
    out.Field(name, absl::StrCat(text, ": ", flags));
  } else {
    out.Field(name, text + ":");
    out.Line("          " + flags);
  }
}

void WriteChange(const Overview& overview, const Overview::Change& change,
                 Text& out) {
  const std::string level = FormatLevel(overview, change.level);
  const std::string baseline = FormatLevel(overview, change.baseline);
  const char* name = change.kind == Kind::kDip ? "Dip" : "Spike";
  std::string text = absl::StrCat(level, " against ", baseline);
  if (change.kind == Kind::kStepUp || change.kind == Kind::kStepDown) {
    name = "Step";
    text = change.kind == Kind::kStepUp
               ? absl::StrCat("up from ", baseline, " to ", level)
               : absl::StrCat("down from ", level, " to ", baseline);
  }
  if (!change.pool.empty())
    absl::StrAppend(&text, ", most in ", Shortened(change.pool, 40));
  WriteWithFlags(name, text, change.flags, out);
}

void WriteWarmUp(const Overview& overview, Text& out) {
  const auto& warm_up = overview.warm_up;
  if (warm_up && warm_up->flags.empty()) {
    out.Field("Warm-up",
              absl::StrFormat("the JIT compiler has %.0f%% of the CPU and is "
                              "busy to the end: record later or for longer",
                              100 * warm_up->share));
  } else if (warm_up) {
    WriteWithFlags(
        "Warm-up",
        absl::StrFormat("the JIT compiler has %.0f%% of the CPU at first, then "
                        "%.0f%%; to skip that",
                        100 * warm_up->share, 100 * warm_up->share_after),
        warm_up->flags, out);
  } else if (overview.interpreted) {
    out.Field("Warm-up",
              absl::StrFormat("%.0f%% of the CPU is in the interpreter, in "
                              "code that the JIT has not compiled",
                              100 * *overview.interpreted));
  }
}

void WritePauses(const Findings& findings, Text& out) {
  const auto& longest = findings.overview.longest_pause;
  if (!longest) return;
  const Weight& all = findings.profile.all_pauses;
  out.Field("GC",
            absl::StrFormat(
                "%s, %s in all (%.1f%% of the time), the longest %s at %s",
                CountOf(all.count, "pause"), FormatNanos(all.nanos),
                100 * PausedShare(findings.profile),
                FormatNanos(longest->nanos), longest->at));
}

// The table that says most about a view in its first row, or null.
const Table* LeadingTable(const ViewTables& view) {
  for (const Table& table : view.tables) {
    if (table.id != "activities" && table.id != "programs" &&
        table.id != "processes")
      return &table;
  }
  return nullptr;
}

void WriteLead(const ViewTables& view, Text& out) {
  const Table* const table = LeadingTable(view);
  if (table == nullptr) return;
  const Weight& whole = view.scale.whole;
  std::string total = CountOf(whole.count, "sample");
  if (view.scale.by == &Weight::nanos) total = FormatNanos(whole.nanos);
  if (view.scale.by == &Weight::bytes)
    total = view.scale.memory == Scale::Memory::kWithRate
                ? FormatRate(whole.bytes, view.scale.recorded_nanos)
                : FormatBytes(whole.bytes);
  const Row* row = &table->rows.shown[0];
  // The place that waits says more than a lock's class.
  if (table->id == "locks" && !row->details.empty() &&
      row->details.back().relation == "wanted in")
    row = &row->details.back().shown[0];
  const Profile::View& named = *view.view;
  const std::string before = absl::StrFormat(
      "  --view %-10s  %s%s, %.0f%% in ", Shortened(named.name, 30),
      named.title == named.name ? "" : named.title + ": ", total,
      100 * table->scale.Share(row->weight));
  const std::string_view place =
      std::string_view(row->label).substr(0, row->label.find(", "));
  out.Line(before + Shortened(place, Room(kScreenColumns, before.size())));
}

void WriteShares(const Overview& overview, Text& out) {
  constexpr size_t kNameColumns = kScreenColumns - 18;
  const Scale& scale = overview.scale;
  const std::string& title = overview.view->title;
  if (!overview.pools.shown.empty())
    out.Heading(absl::StrCat("   Total          Thread pools (", title, ")"));
  for (const Row& row : overview.pools.shown)
    out.Line(absl::StrFormat("%7.1f%%          %s",
                             100 * scale.Share(row.weight),
                             Shortened(row.label, kNameColumns)));
  if (!overview.hot_code.empty())
    out.Heading(absl::StrCat("   Total     Own  Hot code (", title, ")"));
  for (const auto& [row, own] : overview.hot_code) {
    const std::string note = FoldedNote(row);
    out.Line(absl::StrFormat(
        "%7.1f%% %6.1f%%  %s%s", 100 * scale.Share(row.weight),
        100 * scale.Share(own),
        Shortened(row.label, kNameColumns - note.size()), note));
  }
}

}  // namespace

void WriteOverview(const Findings& findings, bool is_utf8, Text& out) {
  const Overview& overview = findings.overview;
  if (!overview.levels.empty() || overview.longest_pause) out.Line("");
  WriteLoad(overview, is_utf8, out);
  WriteWarmUp(overview, out);
  for (const Overview::Change& change : overview.changes)
    WriteChange(overview, change, out);
  WritePauses(findings, out);
  if (overview.view == nullptr) return;
  WriteShares(overview, out);
  if (findings.views.size() > 1)
    out.Heading("Also in this recording, and below:");
  for (const ViewTables& view : findings.views) {
    if (view.view != overview.view) WriteLead(view, out);
  }
}

}  // namespace jfrw::cli::report
