#include "tools/cli/report/span_tables.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "profile/spans.h"
#include "profile/views.h"
#include "tools/cli/read_profile.h"

namespace jfrw::cli {
namespace {

using profile::Activity;
using profile::Profile;
using profile::SpanSummary;
using profile::SpanTimes;

constexpr struct {
  std::string_view heading;
  uint64_t SpanTimes::* amount;
  std::string (*format)(uint64_t) = FormatNanos;
} kColumns[] = {{"Wall", &SpanTimes::wall},
                {"Waiting", &SpanTimes::waiting},
                {"CPU", &SpanTimes::cpu},
                {"Lock", &SpanTimes::lock},
                {"Allocated", &SpanTimes::allocated, FormatBytes}};

// In spans or not, but without idle threads and ours.
SpanTimes AllTime(const Profile& profile) {
  SpanTimes all;
  for (const Profile::View& view : profile.views) {
    if (view.by_activity.empty())
      all += SpanTimes::Of(*view.spec, view.total, false);
    for (const auto& [activity, part] : view.by_activity) {
      if (activity == Activity::kRunning || activity == Activity::kWaiting) {
        all += SpanTimes::Of(*view.spec, part.total,
                             activity == Activity::kWaiting);
      }
    }
  }
  return all;
}

// Has a column for each kind of amount that the recording has.
class NameTable {
 public:
  NameTable(const Profile& profile, Tables& out)
      : rows_(profile.spans.rows),
        all_(AllTime(profile)),
        out_(out),
        shown_(rows_.size()),
        hidden_(rows_.size()) {}

  // Shows `top` outermost names, and twice as many of the names under them.
  void Write(const std::vector<uint32_t>& ranked, size_t top) {
    std::vector<bool> is_shown(rows_.size());
    is_shown[0] = true;
    size_t inner = 0;
    for (const uint32_t row : ranked) {
      const uint32_t parent = rows_[row].parent;
      if (!is_shown[parent]) continue;
      is_shown[row] = parent == 0 ? shown_[0].size() < top : inner++ / 2 < top;
      if (is_shown[row]) {
        shown_[parent].push_back(row);
      } else {
        hidden_[parent].times += rows_[row].total;
        ++hidden_[parent].count;
      }
    }
    std::string heading;
    for (const auto& column : kColumns) {
      if (all_.*column.amount > 0)
        absl::StrAppendFormat(&heading, "%11s ", column.heading);
    }
    out_.Heading(heading + " Spans, with their children");
    Children(0, "");
    Outside();
  }

 private:
  struct Hidden {
    SpanTimes times;
    size_t count = 0;
  };

  void Line(const SpanTimes& times, std::string_view name) {
    std::string line;
    for (const auto& column : kColumns) {
      const uint64_t amount = times.*column.amount;
      if (all_.*column.amount > 0)
        absl::StrAppendFormat(&line, "%11s ",
                              amount == 0 ? "-" : column.format(amount));
    }
    out_.Line(absl::StrCat(line, " ", name));
  }

  // SpanTable limits the depth.
  void Children(uint32_t parent, const std::string& indent) {
    for (const uint32_t row : shown_[parent]) {
      Line(rows_[row].total, indent + rows_[row].name);
      Children(row, indent + "  ");
    }
    if (const Hidden& hidden = hidden_[parent]; hidden.count > 0)
      Line(hidden.times,
           absl::StrCat(indent, "... and ", hidden.count, " more"));
  }

  void Outside() {
    SpanTimes outside;
    for (const auto& column : kColumns) {
      const uint64_t all = all_.*column.amount;
      outside.*column.amount =
          all - std::min(all, rows_[0].total.*column.amount);
    }
    if (outside.Rank() > SpanTimes().Rank())
      Line(outside, "[outside any span]");
  }

  const std::vector<SpanSummary::Row>& rows_;
  const SpanTimes all_;
  Tables& out_;
  std::vector<std::vector<uint32_t>> shown_;  // Both by the parent's row.
  std::vector<Hidden> hidden_;
};

void Slowest(const SpanSummary& spans, size_t limit, Tables& out) {
  if (spans.slowest.empty()) return;
  constexpr char kFormat[] = "%11s  %-12s  %-32s  %-16s  %s";
  out.Heading(absl::StrFormat(kFormat, "Took", "From (UTC)", "Trace", "Span",
                              "Slowest requests"));
  for (size_t i = 0; i < std::min(limit, spans.slowest.size()); ++i) {
    const SpanSummary::Request& request = spans.slowest[i];
    out.Line(absl::StrFormat(
        kFormat, (request.is_exact ? "" : ">") + FormatNanos(request.nanos),
        absl::FormatTime("%H:%M:%E3S", absl::FromUnixNanos(request.start_nanos),
                         absl::UTCTimeZone()),
        request.trace.empty() ? "-" : request.trace.ToHex(),
        request.span_id == 0 ? "-" : absl::StrFormat("%016x", request.span_id),
        request.name));
  }
}

}  // namespace

void SpanTables(const Profile& profile, size_t top, Tables& out) {
  if (profile.spans.empty()) return;
  NameTable(profile, out).Write(profile.spans.RankedRows(), top);
  Slowest(profile.spans, std::max<size_t>(top / 3, 1), out);
}

}  // namespace jfrw::cli
