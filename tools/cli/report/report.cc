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
#include "tools/cli/read_profile.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {
namespace {

using profile::Breakdown;
using profile::Profile;
using profile::Weight;
using View = Profile::View;
using Measure = uint64_t Weight::*;

constexpr size_t kDetailsPerGroup = 3;

// A line of a table. Only those that are shown have their text put together.
struct Row {
  std::string Text() const {
    return absl::StrCat(class_name, class_name.empty() ? "" : ".", name,
                        tid == 0 ? "" : absl::StrCat(" (tid ", tid, ")"));
  }

  bool SortsBefore(const Row& other) const {
    // Rows that share a long name share its address.
    if (class_name.data() != other.class_name.data())
      return class_name < other.class_name;
    return name.data() != other.name.data() ? name < other.name
                                            : tid < other.tid;
  }

  Weight weight;
  std::string_view class_name;
  std::string_view name;
  int64_t tid = 0;
};

std::string Time(uint64_t nanos) {
  const auto value = static_cast<double>(nanos);
  return nanos < 1'000'000'000 ? absl::StrFormat("%.2f ms", value / 1e6)
                               : absl::StrFormat("%.2f s", value / 1e9);
}

double Percent(uint64_t part, uint64_t whole) {
  return 100.0 * static_cast<double>(part) /
         static_cast<double>(std::max<uint64_t>(whole, 1));
}

class Report {
 public:
  Report(const Profile& profile, size_t top) : profile_(profile), top_(top) {}

  std::string Write() && {
    Summary();
    const size_t summary_size = text_.size();
    for (const View& view : profile_.views) {
      if (view.total.count > 0) ViewTables(view);
    }
    if (text_.size() == summary_size) {
      Heading("No CPU samples, lock waits or off-CPU events. The file has " +
              profile::ListEvents(profile_.event_counts) + ".");
    }
    return std::move(text_);
  }

 private:
  void Line(std::string_view line) { text_ += Printable(line) + "\n"; }
  void Heading(std::string_view line) {
    text_ += "\n";
    Line(line);
  }

  // Lists the `limit` heaviest, and how many more there are.
  void Table(std::vector<Row> rows, Measure by, const Weight& whole,
             size_t limit, std::string_view prefix = "") {
    const size_t shown = std::min(limit, rows.size());
    std::ranges::partial_sort(
        rows, rows.begin() + static_cast<ptrdiff_t>(shown),
        [&](const Row& a, const Row& b) {
          return a.weight.*by != b.weight.*by ? a.weight.*by > b.weight.*by
                                              : a.SortsBefore(b);
        });
    for (size_t i = 0; i < shown; ++i)
      Share(rows[i].weight, by, whole, absl::StrCat(prefix, rows[i].Text()));
    if (rows.size() > limit) {
      Line(absl::StrFormat("%33s%s... and %d more", "", prefix,
                           rows.size() - limit));
    }
  }

  void Share(const Weight& weight, Measure by, const Weight& whole,
             std::string_view name) {
    Line(absl::StrFormat("%7.1f%% %10d %11s  %s",
                         Percent(weight.*by, whole.*by), weight.count,
                         weight.nanos == 0 ? "-" : Time(weight.nanos), name));
  }

  void Columns(std::string_view count, std::string_view name) {
    Heading(absl::StrFormat("%8s %10s %11s  %s", "Share", count, "Time", name));
  }

  Row NameRow(Profile::Name name, const Weight& weight) const {
    return {weight, profile_.names[0], profile_.names[name]};
  }

  Row MethodRow(uint32_t index, const Weight& weight) const {
    const Profile::Method& method = profile_.methods[index];
    return {weight, profile_.names[method.class_name],
            profile_.names[method.name]};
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
      rows.push_back(MethodRow(method, weight));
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
      rows.push_back(MethodRow(method, total.weight));
    return rows;
  }

  void Summary() {
    Line(absl::StrCat(
        "Recorded: ", Time(profile_.end_nanos - profile_.start_nanos), " from ",
        absl::FormatTime("%Y-%m-%d %H:%M:%S UTC",
                         absl::FromUnixNanos(profile_.start_nanos),
                         absl::UTCTimeZone())));
    std::vector<std::string_view> clocks;
    clocks.reserve(profile_.clocks.size());
    for (const Profile::Name clock : profile_.clocks)
      clocks.push_back(profile_.names[clock]);
    Line("Clock:    " +
         (clocks.empty() ? "not stated" : absl::StrJoin(clocks, ", ")));
    if (profile_.processes.size() == 1)
      Line("Command:  " + profile_.names[profile_.processes[0].command]);
    Line("Events:   " + Counts());
    if (!profile_.left_out.empty())
      Line("Left out: " + profile::ListEvents(profile_.left_out));
    const std::string lost = ListLosses(profile_);
    Line("Lost:     " + (lost.empty() ? "nothing reported" : lost));
    if (const Profile::Bias& bias = profile_.bias; bias.biased_stacks > 0) {
      Line(absl::StrFormat(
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

  void ViewTables(const View& view) {
    // Samples can have different periods, so time ranks them if all have one.
    const Measure by =
        view.timed || view.HasAllTimes() ? &Weight::nanos : &Weight::count;
    if (profile_.processes.size() > 1) ProcessTables(view, by);
    for (const profile::ReportTable& table : view.spec->tables) {
      Columns(view.spec->count_column,
              absl::StrReplaceAll(table.heading, {{"{title}", view.title}}));
      switch (table.rows) {
        case Breakdown::kLeafMethod:
          Table(Leaves(view.by_stack, false), by, view.total, top_);
          break;
        case Breakdown::kAnyMethod:
          Table(Totals(view.by_stack), by, view.total, top_);
          TruncatedShare(view, by);
          break;
        case Breakdown::kThread:
          Table(Threads(view.by_thread), by, view.total, top_);
          break;
        case Breakdown::kGroup:
          Table(Groups(view), by, view.total, top_);
          break;
        case Breakdown::kGroupWithOwnersAndWaiters:
          GroupsWithOwnersAndWaiters(view, by);
          break;
      }
    }
  }

  void ProcessTables(const View& view, Measure by) {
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
    Columns(view.spec->count_column, view.title + ", by program");
    Table(std::move(programs), by, view.total, top_);
    Columns(view.spec->count_column, view.title + ", by process");
    Table(std::move(processes), by, view.total, top_);
  }

  void TruncatedShare(const View& view, Measure by) {
    Weight truncated;
    for (const auto& [index, weight] : view.by_stack) {
      if (profile_.stacks[index].truncated) truncated += weight;
    }
    if (truncated.count > 0)
      Share(truncated, by, view.total,
            "[truncated: outer callers are missing]");
  }

  std::vector<Row> Groups(const View& view) const {
    std::vector<Row> rows;
    rows.reserve(view.by_group.size());
    for (const auto& [name, group] : view.by_group)
      rows.push_back(NameRow(name, group.total));
    return rows;
  }

  void GroupsWithOwnersAndWaiters(const View& view, Measure by) {
    std::vector<const std::pair<const Profile::Name, Profile::Group>*> groups;
    groups.reserve(view.by_group.size());
    for (const auto& group : view.by_group) groups.push_back(&group);
    std::ranges::stable_sort(groups, std::greater(), [&](const auto* group) {
      return group->second.total.*by;
    });
    for (size_t i = 0; i < std::min(top_, groups.size()); ++i) {
      const auto& [name, group] = *groups[i];
      Share(group.total, by, view.total, profile_.names[name]);
      Table(Threads(group.by_owner), by, view.total, kDetailsPerGroup,
            "  held by ");
      Table(Leaves(group.by_stack, true), by, view.total, kDetailsPerGroup,
            "  wanted in ");
    }
    if (groups.size() > top_)
      Line(absl::StrFormat("%33s... and %d more", "", groups.size() - top_));
  }

  const Profile& profile_;
  const size_t top_;
  std::string text_;
};

absl::StatusOr<int> Run(Arguments& arguments) {
  JFRW_ASSIGN_OR_RETURN(const std::optional<std::string> rows,
                        arguments.TakeValue({"-n", "--top"}));
  size_t top = 15;
  if (rows && (!absl::SimpleAtoi(*rows, &top) || top == 0)) {
    return absl::InvalidArgumentError("--top takes a number above 0, not " +
                                      internal::Quote(*rows));
  }
  JFRW_ASSIGN_OR_RETURN(const std::string path, arguments.OnlyOperand("FILE"));
  const absl::StatusOr<Profile> profile = ReadProfile(path);
  if (absl::IsDataLoss(profile.status())) {
    return absl::DataLossError(absl::StrCat(
        profile.status().message(), "; jfrw repair may rescue part of it"));
  }
  JFRW_RETURN_IF_ERROR(profile.status());
  if (std::fputs(Report(*profile, top).Write().c_str(), stdout) < 0 ||
      std::fflush(stdout) != 0) {
    return internal::SystemError("cannot write the report");
  }
  return 0;
}

}  // namespace

const Command kReport = {"report", "List hot methods, threads and locks",
                         R"(Usage: jfrw report [-n ROWS] FILE

Lists a recording's hot methods, threads, processes, contended locks with their
owners, its clock and what was lost. FILE may be any writer's, plain or
compressed.

  -n, --top ROWS   How many rows each table has. The default is 15.

Example:
  jfrw report -n 40 app.jfr
)",
                         Run};

}  // namespace jfrw::cli
