#include "tools/cli/report/text_report.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "tools/cli/read_profile.h"
#include "tools/cli/report/overview_text.h"
#include "tools/cli/report/text.h"

namespace jfrw::cli::report {
namespace {

using profile::Profile;
using profile::SpanTimes;
using Branch = CallerTree::Branch;

std::string FormatUtc(const char* format, int64_t nanos) {
  return absl::FormatTime(format, absl::FromUnixNanos(nanos),
                          absl::UTCTimeZone());
}

// The views that are always counted come first.
std::string Counts(const Profile& profile) {
  std::vector<std::string> counts;
  for (const bool always : {true, false}) {
    for (const Profile::View& view : profile.views) {
      if (view.spec->counted_when_empty != always ||
          (!always && view.total.count == 0)) {
        continue;
      }
      std::string_view things = view.counted_as;
      // A view of one event type is counted by that type's name.
      if (view.total.count == 1 && things == view.spec->counted_as &&
          things.ends_with('s')) {
        things.remove_suffix(1);
      }
      counts.push_back(absl::StrCat(view.total.count, " ", things));
    }
  }
  return absl::StrJoin(counts, ", ");
}

void WriteSummary(const Profile& profile, const profile::Filter& filter,
                  Text& out) {
  out.Field(
      "Recorded",
      absl::StrCat(FormatNanos(static_cast<uint64_t>(profile.end_nanos) -
                               static_cast<uint64_t>(profile.start_nanos)),
                   " from ",
                   FormatUtc("%Y-%m-%d %H:%M:%S UTC", profile.start_nanos)));
  std::vector<std::string_view> clocks;
  clocks.reserve(profile.clocks.size());
  for (const Profile::Name clock : profile.clocks)
    clocks.push_back(profile.names[clock]);
  out.Field("Clock",
            clocks.empty() ? "not stated" : absl::StrJoin(clocks, ", "));
  if (profile.processes.size() == 1)
    out.Field("Command", Shortened(profile.names[profile.processes[0].command],
                                   Text::kValueColumns));
  out.Field("Filter", filter.AsFlags());
  out.Field("Events", Counts(profile));
  if (!profile.left_out.empty())
    out.Field("Left out", profile::ListEvents(profile.left_out));
  const std::string lost = ListLosses(profile);
  out.Field("Lost", lost.empty() ? "nothing reported" : lost);
  if (const Profile::Bias& bias = profile.bias; bias.biased_stacks > 0) {
    out.Field("Bias",
              absl::StrFormat(
                  "%.0f%% of CPU samples are in code compiled without "
                  "DebugNonSafepoints, where an inlined callee's samples can "
                  "go to its caller",
                  100 * static_cast<double>(bias.biased_stacks) /
                      static_cast<double>(std::max<uint64_t>(bias.stacks, 1))));
  }
}

constexpr struct {
  std::string_view heading;
  uint64_t SpanTimes::* amount;
  std::string (*format)(uint64_t) = FormatNanos;
} kSpanColumns[] = {{"Wall", &SpanTimes::wall},
                    {"Waiting", &SpanTimes::waiting},
                    {"CPU", &SpanTimes::cpu},
                    {"Lock", &SpanTimes::lock},
                    {"Allocated", &SpanTimes::allocated, FormatBytes}};

// Has a column for each kind of amount that the recording has.
void WriteSpanNames(const SpanTables& spans, Text& out) {
  if (spans.names.empty()) return;
  std::string heading;
  for (const auto& column : kSpanColumns) {
    if (spans.all.*column.amount > 0)
      absl::StrAppendFormat(&heading, "%11s ", column.heading);
  }
  out.Heading(heading + " Spans, with their children");
  const auto write = [&](const SpanTimes& times, std::string_view name) {
    std::string line;
    for (const auto& column : kSpanColumns) {
      const uint64_t amount = times.*column.amount;
      if (spans.all.*column.amount > 0)
        absl::StrAppendFormat(&line, "%11s ",
                              amount == 0 ? "-" : column.format(amount));
    }
    out.Line(absl::StrCat(line, " ", name));
  };
  for (const SpanTables::Name& row : spans.names) {
    write(row.times,
          std::string(2 * row.depth, ' ') +
              (row.more > 0 ? absl::StrCat("... and ", row.more, " more")
                            : row.name));
  }
  if (spans.outside.Rank() > SpanTimes().Rank())
    write(spans.outside, "[outside any span]");
}

void WriteSlowest(const SpanTables& spans, Text& out) {
  if (spans.slowest.empty()) return;
  constexpr char kFormat[] = "%11s  %-12s  %-32s  %-16s  %s";
  out.Heading(absl::StrFormat(kFormat, "Took", "From (UTC)", "Trace", "Span",
                              "Slowest requests"));
  for (const profile::SpanSummary::Request& request : spans.slowest) {
    out.Line(absl::StrFormat(
        kFormat, (request.is_exact ? "" : ">") + FormatNanos(request.nanos),
        FormatUtc("%H:%M:%E3S", request.start_nanos),
        request.trace.empty() ? "-" : request.trace.ToHex(),
        request.span_id == 0 ? "-" : absl::StrFormat("%016x", request.span_id),
        request.name));
  }
}

void WriteMemorySummary(const Profile::View& view, const Scale& scale,
                        Text& out) {
  const uint64_t bytes = view.total.bytes;
  std::string total = bytes == 0 ? "" : FormatBytes(bytes) + " ";
  if (bytes > 0 && scale.memory == Scale::Memory::kWithRate &&
      scale.recorded_nanos > 0)
    absl::StrAppend(&total, "at ", FormatRate(bytes, scale.recorded_nanos),
                    " ");
  out.Heading(absl::StrCat(view.title, ": ", total, "in ",
                           CountOf(view.total.count, "event"), " of ",
                           absl::StrJoin(view.events, " and ")));
  for (const std::string& note : view.notes) out.Line("Note: " + note);
}

void WriteView(const ViewTables& view, Text& out) {
  if (view.scale.memory != Scale::Memory::kNo)
    WriteMemorySummary(*view.view, view.scale, out);
  for (const Table& table : view.tables) {
    out.Columns(view.view->spec->count_column, table.scale, table.heading);
    out.Shares(table.rows, table.scale);
    if (table.truncated.count > 0)
      out.Share(table.truncated, table.scale,
                "[truncated: outer callers are missing]");
  }
}

// The frames after a branch's first. It shows the nearest, the last, and some
// more of the application's.
void WriteChain(const CodeIndex& index,
                const std::vector<CodeIndex::Code>& frames,
                const std::string& indent, Text& out) {
  constexpr size_t kNearest = 2;
  constexpr size_t kOfApplication = 8;
  size_t of_application = 0;
  size_t next = 1;  // The first that is neither shown nor counted.
  for (size_t i = 1; i < frames.size(); ++i) {
    const bool is_shown =
        i <= kNearest || i + 1 == frames.size() ||
        (index.IsApplication(frames[i]) && of_application++ < kOfApplication);
    if (!is_shown) continue;
    if (i > next)
      out.Remark(absl::StrCat(indent, "< ",
                              i == next + 1
                                  ? index.Name(frames[next])
                                  : absl::StrCat("... ", i - next, " frames")));
    out.Remark(absl::StrCat(indent, "< ", index.Name(frames[i])));
    next = i + 1;
  }
}

void WriteCallers(const CodeIndex& index, const Findings::Callers& callers,
                  Text& out) {
  constexpr size_t kMaxIndent = 40;
  const Scale& scale = callers.scale;
  out.Columns(callers.view->spec->count_column, scale,
              absl::StrCat("Callers (", callers.view->title, ")"));
  out.Share(callers.tree.total, scale,
            absl::StrFormat("%s, %.1f%% in itself", callers.method,
                            100 * scale.Share(callers.tree.self)));
  for (const Branch& branch : callers.tree.branches) {
    const std::string indent(2 * std::min(branch.depth + 1, kMaxIndent), ' ');
    switch (branch.kind) {
      case Branch::Kind::kCallers:
        out.Share(branch.weight, scale, indent + index.Name(branch.frames[0]));
        WriteChain(index, branch.frames, indent, out);
        break;
      case Branch::Kind::kMore:
        out.Share(branch.weight, scale,
                  absl::StrCat(indent, "... and ", branch.more, " more"));
        break;
      case Branch::Kind::kRoot:
        out.Share(branch.weight, scale, indent + "[no caller]");
        break;
      case Branch::Kind::kTruncated:
        out.Share(branch.weight, scale,
                  indent + "[truncated: outer callers are missing]");
        break;
    }
  }
}

}  // namespace

std::string AsText(const Findings& findings, bool is_utf8) {
  Text out;
  WriteSummary(findings.profile, findings.filter, out);
  if (findings.callers) {
    WriteCallers(findings.index, *findings.callers, out);
    return out.text();
  }
  WriteOverview(findings, is_utf8, out);
  WriteSpanNames(findings.spans, out);
  WriteSlowest(findings.spans, out);
  for (const ViewTables& view : findings.views) WriteView(view, out);
  if (findings.views.empty() && findings.spans.names.empty()) {
    out.Heading(
        "No CPU samples, lock waits, off-CPU events or allocations. The file "
        "has " +
        profile::ListEvents(findings.profile.event_counts) + ".");
  }
  return out.text();
}

}  // namespace jfrw::cli::report
