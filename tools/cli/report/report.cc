#include "tools/cli/report/report.h"

#include <algorithm>
#include <cstdio>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "base/status.h"
#include "jfr_format/utf8.h"
#include "profile/lock_parks.h"
#include "profile/profile.h"
#include "profile/views.h"
#include "tools/cli/filter_flags.h"
#include "tools/cli/read_profile.h"
#include "tools/cli/report/memory_tables.h"
#include "tools/cli/report/span_tables.h"
#include "tools/cli/report/tables.h"
#include "tools/cli/report/wall_tables.h"

namespace jfrw::cli {
namespace {

using profile::Activity;
using profile::Breakdown;
using profile::Profile;
using profile::Weight;
using profile::WeightUnit;
using View = Profile::View;

constexpr size_t kDetailsPerGroup = 3;

class Report {
 public:
  Report(const Profile& profile, const profile::Filter& filter, size_t top)
      : profile_(profile), filter_(filter), top_(top) {}

  // `only` is the one view to show, or null.
  std::string Write(const View* only) && {
    Summary();
    const size_t summary_size = out_.text().size();
    SpanTables(profile_, top_, out_);
    for (const View* const view : ViewsInOrder()) {
      if (view->total.count > 0 && (only == nullptr || only == view))
        ViewTables(*view);
    }
    if (out_.text().size() == summary_size) {
      out_.Heading(
          "No CPU samples, lock waits, off-CPU events or allocations. The file "
          "has " +
          profile::ListEvents(profile_.event_counts) + ".");
    }
    return out_.text();
  }

 private:
  // What is still held comes before what was allocated, so that a leak is the
  // first row, unless its sizes say little.
  std::vector<const View*> ViewsInOrder() const {
    std::vector<const View*> views;
    for (const View& view : profile_.views) {
      const auto whole = std::ranges::find_if(views, [&](const View* earlier) {
        return earlier->name == view.spec->remainder_of &&
               (earlier->has_raw_sizes || !view.has_raw_sizes);
      });
      views.insert(whole, &view);
    }
    return views;
  }

  Row NameRow(Profile::Name name, const Weight& weight) const {
    return {weight, profile_.names[0], profile_.names[name]};
  }

  std::vector<Row> Threads(const Profile::Weights& weights) const {
    std::vector<Row> rows;
    for (const auto& [index, weight] : weights) {
      const Profile::Thread& thread = profile_.threads[index];
      rows.emplace_back(NameRow(thread.name, weight)).tid = thread.os_id;
    }
    return rows;
  }

  // By the innermost method, skipping the JDK's own locking if asked to.
  std::vector<Row> Leaves(const Profile::Weights& weights,
                          bool skip_locking) const {
    Profile::Weights by_method;
    Weight no_stack;
    for (const auto& [index, weight] : weights) {
      const std::vector<uint32_t>& frames = profile_.stacks[index].frames;
      if (frames.empty()) {
        no_stack += weight;
        continue;
      }
      const auto leaf =
          std::find_if(frames.begin(), frames.end() - 1, [&](uint32_t frame) {
            return !skip_locking ||
                   !IsLockingCode(profile_, profile_.MethodOf(frame));
          });
      by_method[profile_.frames[*leaf].method] += weight;
    }
    std::vector<Row> rows;
    for (const auto& [method, weight] : by_method)
      rows.push_back(Row::OfMethod(profile_, method, weight));
    if (no_stack.count > 0)
      rows.push_back({no_stack, profile_.names[0], "[no stack]"});
    return rows;
  }

  // A method counts once for a stack, however often and however it ran in it.
  std::vector<Row> Totals(const Profile::Weights& weights) const {
    struct Total {
      Weight weight;
      int64_t last_stack = -1;
    };
    absl::flat_hash_map<uint32_t, Total> by_method;
    for (const auto& [index, weight] : weights) {
      for (const uint32_t frame : profile_.stacks[index].frames) {
        Total& total = by_method[profile_.frames[frame].method];
        if (std::exchange(total.last_stack, index) != index)
          total.weight += weight;
      }
    }
    std::vector<Row> rows;
    rows.reserve(by_method.size());
    for (const auto& [method, total] : by_method)
      rows.push_back(Row::OfMethod(profile_, method, total.weight));
    return rows;
  }

  void Summary() {
    out_.Line(absl::StrCat(
        "Recorded: ", FormatNanos(profile_.end_nanos - profile_.start_nanos),
        " from ",
        absl::FormatTime("%Y-%m-%d %H:%M:%S UTC",
                         absl::FromUnixNanos(profile_.start_nanos),
                         absl::UTCTimeZone())));
    std::vector<std::string_view> clocks;
    clocks.reserve(profile_.clocks.size());
    for (const Profile::Name clock : profile_.clocks)
      clocks.push_back(profile_.names[clock]);
    out_.Line("Clock:    " +
              (clocks.empty() ? "not stated" : absl::StrJoin(clocks, ", ")));
    if (profile_.processes.size() == 1)
      out_.Line("Command:  " + profile_.names[profile_.processes[0].command]);
    if (!filter_.empty()) out_.Line("Filter:   " + filter_.AsFlags());
    out_.Line("Events:   " + Counts());
    if (!profile_.left_out.empty())
      out_.Line("Left out: " + profile::ListEvents(profile_.left_out));
    const std::string lost = ListLosses(profile_);
    out_.Line("Lost:     " + (lost.empty() ? "nothing reported" : lost));
    if (const Profile::Bias& bias = profile_.bias; bias.biased_stacks > 0) {
      out_.Line(absl::StrFormat(
          "Bias:     %.0f%% of CPU samples are in code compiled without "
          "DebugNonSafepoints, where an inlined callee's samples can go to its "
          "caller",
          Percent(bias.biased_stacks, bias.stacks)));
    }
  }

  // The views that are always counted come first.
  std::string Counts() const {
    std::vector<std::string> counts;
    for (const bool always : {true, false}) {
      for (const View& view : profile_.views) {
        if (view.spec->counted_when_empty == always &&
            (always || view.total.count > 0))
          counts.push_back(
              absl::StrCat(view.total.count, " ", view.counted_as));
      }
    }
    return absl::StrJoin(counts, ", ");
  }

  Scale ScaleOf(const View& view) const {
    if (view.spec->unit == WeightUnit::kBytes)
      return MemoryScale(profile_, view);
    // Samples can have different periods, so time ranks them if all have one.
    const bool by_time =
        view.unit == WeightUnit::kNanoseconds || view.HasAllTimes();
    return {by_time ? &Weight::nanos : &Weight::count, view.total};
  }

  void ViewTables(const View& view) {
    const Scale all = ScaleOf(view);
    const bool is_memory = all.memory != Scale::Memory::kNo;
    if (is_memory) MemorySummary(view, all, out_);
    std::optional<View> without_idle;
    if (!view.by_activity.empty())
      without_idle = view.Part({Activity::kRunning, Activity::kWaiting});
    const View& busy = without_idle ? *without_idle : view;
    Scale scale = all;
    scale.whole = busy.total;
    const bool by_process =
        profile_.processes.size() > 1 && busy.total.count > 0;
    if (by_process && !is_memory) ProcessTables(busy, scale);
    for (const profile::ReportTable& table : view.spec->tables) {
      const Profile::Totals* const totals = TotalsFor(table.rows, view, busy);
      if (totals == nullptr || totals->total.count == 0) continue;
      out_.Columns(
          view.spec->count_column, scale,
          absl::StrReplaceAll(table.heading, {{"{title}", view.title}}));
      if (table.rows == Breakdown::kActivity) {
        ActivityRows(profile_, view, all, out_);
      } else {
        Rows(table.rows, *totals, scale);
      }
    }
    if (by_process && is_memory) ProcessTables(busy, scale);
  }

  // What a table breaks down, or null.
  static const Profile::Totals* TotalsFor(Breakdown rows, const View& view,
                                          const View& busy) {
    if (rows == Breakdown::kActivity) return &view;
    if (rows != Breakdown::kWaitSite && rows != Breakdown::kRunningLeafMethod)
      return &busy;
    const auto part = view.by_activity.find(
        rows == Breakdown::kWaitSite ? Activity::kWaiting : Activity::kRunning);
    return part == view.by_activity.end() ? nullptr : &part->second;
  }

  void Rows(Breakdown rows, const Profile::Totals& totals, const Scale& scale) {
    switch (rows) {
      case Breakdown::kLeafMethod:
      case Breakdown::kRunningLeafMethod:
        out_.Heaviest(Leaves(totals.by_stack, false), scale, top_);
        break;
      case Breakdown::kAnyMethod:
        out_.Heaviest(Totals(totals.by_stack), scale, top_);
        TruncatedShare(totals, scale);
        break;
      case Breakdown::kThread:
        out_.Heaviest(Threads(totals.by_thread), scale, top_);
        break;
      case Breakdown::kGroup:
        out_.Heaviest(Groups(totals), scale, top_);
        break;
      case Breakdown::kGroupWithOwnersAndWaiters:
        GroupsWithOwnersAndWaiters(totals, scale);
        break;
      case Breakdown::kWaitSite:
        WaitSiteRows(profile_, totals.by_stack, scale, top_, out_);
        break;
      case Breakdown::kAllocationSite:
      case Breakdown::kNativeAllocationSite:
        AllocationSiteRows(profile_, rows, totals.by_stack, scale, top_, out_);
        break;
      case Breakdown::kActivity:
        break;
    }
  }

  void ProcessTables(const View& view, const Scale& scale) {
    constexpr size_t kCommandBytes = 160;
    std::map<Profile::Name, Weight> by_program;
    std::deque<std::string> labels;
    std::vector<Row> processes;
    for (const auto& [index, weights] : view.by_process) {
      const Profile::Process& process = profile_.processes[index];
      Weight sum;
      for (const auto& [stack, weight] : weights) sum += weight;
      by_program[process.program] += sum;
      const std::string& command = profile_.names[process.command];
      labels.push_back(absl::StrCat(
          process.pid, " ", format::CutUtf8(command, kCommandBytes),
          command.size() > kCommandBytes ? "..." : ""));
      processes.push_back({sum, profile_.names[0], labels.back()});
    }
    std::vector<Row> programs;
    programs.reserve(by_program.size());
    for (const auto& [name, sum] : by_program)
      programs.push_back(NameRow(name, sum));
    out_.Columns(view.spec->count_column, scale, view.title + ", by program");
    out_.Heaviest(std::move(programs), scale, top_);
    out_.Columns(view.spec->count_column, scale, view.title + ", by process");
    out_.Heaviest(std::move(processes), scale, top_);
  }

  void TruncatedShare(const Profile::Totals& view, const Scale& scale) {
    Weight truncated;
    for (const auto& [index, weight] : view.by_stack) {
      if (profile_.stacks[index].truncated) truncated += weight;
    }
    if (truncated.count > 0)
      out_.Share(truncated, scale, "[truncated: outer callers are missing]");
  }

  std::vector<Row> Groups(const Profile::Totals& view) const {
    std::vector<Row> rows;
    rows.reserve(view.by_group.size());
    for (const auto& [name, group] : view.by_group)
      rows.push_back(NameRow(name, group.total));
    return rows;
  }

  void GroupsWithOwnersAndWaiters(const Profile::Totals& view,
                                  const Scale& scale) {
    std::vector<const std::pair<const Profile::Name, Profile::Group>*> groups;
    groups.reserve(view.by_group.size());
    for (const auto& group : view.by_group) groups.push_back(&group);
    std::ranges::stable_sort(groups, std::greater(), [&](const auto* group) {
      return scale.Of(group->second.total);
    });
    for (size_t i = 0; i < std::min(top_, groups.size()); ++i) {
      const auto& [name, group] = *groups[i];
      out_.Share(group.total, scale, profile_.names[name]);
      out_.Heaviest(Threads(group.by_owner), scale, kDetailsPerGroup,
                    "  held by ");
      out_.Heaviest(Leaves(group.by_stack, true), scale, kDetailsPerGroup,
                    "  wanted in ");
    }
    out_.More(groups.size(), top_);
  }

  const Profile& profile_;
  const profile::Filter& filter_;
  const size_t top_;
  Tables out_;
};

absl::StatusOr<int> Run(Arguments& arguments) {
  JFRW_ASSIGN_OR_RETURN(const std::optional<std::string> rows,
                        arguments.TakeValue({"-n", "--top"}));
  size_t top = 15;
  if (rows && (!absl::SimpleAtoi(*rows, &top) || top == 0)) {
    return absl::InvalidArgumentError("--top takes a number above 0, not " +
                                      internal::Quote(*rows));
  }
  JFRW_ASSIGN_OR_RETURN(const auto view, arguments.TakeValue({"--view"}));
  JFRW_ASSIGN_OR_RETURN(const profile::Filter filter, TakeFilter(arguments));
  JFRW_ASSIGN_OR_RETURN(const std::string path, arguments.OnlyOperand("FILE"));
  const absl::StatusOr<Profile> profile = ReadProfile({path}, {filter});
  if (absl::IsDataLoss(profile.status())) {
    return absl::DataLossError(absl::StrCat(
        profile.status().message(), "; jfrw repair may rescue part of it"));
  }
  JFRW_RETURN_IF_ERROR(profile.status());
  JFRW_RETURN_IF_ERROR(CheckFilter(filter, *profile, path));
  const View* only = nullptr;
  if (view) {
    JFRW_ASSIGN_OR_RETURN(const auto views,
                          ChooseViews(*profile, view, filter, path));
    only = views[0];
  }
  if (std::fputs(Report(*profile, filter, top).Write(only).c_str(), stdout) <
          0 ||
      std::fflush(stdout) != 0) {
    return internal::SystemError("cannot write the report");
  }
  return 0;
}

}  // namespace

const Command kReport = {
    "report", "List hot methods, threads, locks and leaks",
    R"(Usage: jfrw report [-n ROWS] [--view VIEW] [FILTERS] FILE

Lists a recording's hot methods, threads, processes, waits, contended locks with
their owners, allocations and leaks, spans and slowest requests, its clock and
what was lost. FILE may be any writer's, plain or compressed.

  -n, --top ROWS       How many rows each table has. The default is 15.
  --view VIEW          Only the tables of cpu, wall, lock, offcpu, alloc, live,
                       nativemem or nativeleak.

)" JFRW_FILTER_HELP R"(
Examples:
  jfrw report -n 40 app.jfr
  jfrw report app.jfr --view live
  jfrw report app.jfr --view wall --span 'GET /cart' --slower-than 500ms
)",
    Run};

}  // namespace jfrw::cli
