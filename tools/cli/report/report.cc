#include "tools/cli/report/report.h"

#include <algorithm>
#include <cstdio>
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
#include "absl/time/time.h"
#include "base/status.h"
#include "tools/cli/profile/profile.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {
namespace {

using Named = std::map<std::string, Weight>;
using Measure = uint64_t Weight::*;

constexpr size_t kDetailsPerLock = 3;
constexpr char kNoStack[] = "[no stack]";

std::string Time(uint64_t nanos) {
  const auto value = static_cast<double>(nanos);
  return nanos < 1'000'000'000 ? absl::StrFormat("%.2f ms", value / 1e6)
                               : absl::StrFormat("%.2f s", value / 1e9);
}

class Report {
 public:
  Report(const Profile& profile, size_t top) : profile_(profile), top_(top) {}

  std::string Write() && {
    Summary();
    if (profile_.cpu.total.count > 0) Cpu();
    if (profile_.lock.total.count > 0) Locks();
    if (profile_.off_cpu.total.count > 0) OffCpu();
    if (profile_.stacks.empty()) {
      Heading("No CPU samples, lock waits or off-CPU events. The file has " +
              ListEvents(profile_) + ".");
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
  void Table(const Named& rows, Measure by, const Weight& whole, size_t limit,
             std::string_view prefix = "") {
    std::vector<const Named::value_type*> sorted;
    sorted.reserve(rows.size());
    for (const auto& row : rows) sorted.push_back(&row);
    std::ranges::stable_sort(sorted, std::greater(),
                             [&](const auto* row) { return row->second.*by; });
    for (size_t i = 0; i < std::min(limit, sorted.size()); ++i)
      Row(sorted[i]->second, by, whole, absl::StrCat(prefix, sorted[i]->first));
    if (sorted.size() > limit) {
      Line(absl::StrFormat("%33s%s... and %d more", "", prefix,
                           sorted.size() - limit));
    }
  }

  void Row(const Weight& weight, Measure by, const Weight& whole,
           std::string_view name) {
    Line(absl::StrFormat(
        "%7.1f%% %10d %11s  %s",
        100.0 * static_cast<double>(weight.*by) /
            static_cast<double>(std::max<uint64_t>(whole.*by, 1)),
        weight.count, weight.nanos == 0 ? "-" : Time(weight.nanos), name));
  }

  void Columns(std::string_view count, std::string_view name) {
    Heading(absl::StrFormat("%8s %10s %11s  %s", "Share", count, "Time", name));
  }

  Named Threads(const Profile::Weights& weights) const {
    Named rows;
    for (const auto& [index, weight] : weights) {
      const Profile::Thread& thread = profile_.threads[index];
      rows[thread.os_id == 0 ? thread.name
                             : absl::StrCat(thread.name, " (tid ", thread.os_id,
                                            ")")] += weight;
    }
    return rows;
  }

  // By the innermost method, passing over the JDK's own locking if asked to.
  Named Leaves(const Profile::Weights& weights, bool skip_locking) const {
    absl::flat_hash_map<std::string_view, Weight> rows;
    for (const auto& [index, weight] : weights) {
      std::string_view name = kNoStack;
      for (const uint32_t frame : profile_.stacks[index].frames) {
        name = profile_.frames[frame].name;
        if (!skip_locking ||
            !(name.starts_with("java.util.concurrent.locks.") ||
              name.starts_with("java.util.concurrent.Semaphore") ||
              name.ends_with(".misc.Unsafe.park"))) {
          break;
        }
      }
      rows[name] += weight;
    }
    return {rows.begin(), rows.end()};
  }

  // A method counts once for a stack, however often and however it ran in it.
  Named Totals(const Profile::Weights& weights) const {
    struct Method {
      Weight total;
      int64_t last_stack = -1;
    };
    std::map<std::string_view, Method> methods;
    std::vector<Method*> of_frame;
    of_frame.reserve(profile_.frames.size());
    for (const Profile::Frame& frame : profile_.frames)
      of_frame.push_back(&methods[frame.name]);
    for (const auto& [index, weight] : weights) {
      for (const uint32_t frame : profile_.stacks[index].frames) {
        if (std::exchange(of_frame[frame]->last_stack, index) != index)
          of_frame[frame]->total += weight;
      }
    }
    Named rows;
    for (const auto& [name, method] : methods) {
      if (method.total.count > 0) rows.emplace(name, method.total);
    }
    return rows;
  }

  void Summary() {
    Line(absl::StrCat(
        "Recorded: ", Time(profile_.end_nanos - profile_.start_nanos), " from ",
        absl::FormatTime("%Y-%m-%d %H:%M:%S UTC",
                         absl::FromUnixNanos(profile_.start_nanos),
                         absl::UTCTimeZone())));
    Line("Clock:    " + (profile_.clocks.empty()
                             ? "not stated"
                             : absl::StrJoin(profile_.clocks, ", ")));
    Line(absl::StrCat("Events:   ", profile_.cpu.total.count, " CPU samples, ",
                      profile_.lock.total.count, " lock waits, ",
                      profile_.off_cpu.total.count, " off-CPU"));
    std::vector<std::string> lost;
    const auto note = [&](uint64_t count, std::string_view what) {
      if (count > 0) lost.push_back(absl::StrCat(count, " ", what));
    };
    const Profile::Losses& losses = profile_.losses;
    note(losses.cpu_samples, "CPU samples");
    for (const auto& [type, count] : losses.events)
      note(count, type + " events");
    note(losses.bytes, "bytes of events");
    note(losses.unsampled_threads, "threads had no CPU timer");
    Line("Lost:     " +
         (lost.empty() ? "nothing reported" : absl::StrJoin(lost, "; ")));
  }

  void Cpu() {
    const Profile::View& cpu = profile_.cpu;
    // Samples can stand for different spans, so time ranks them if all have it.
    const Measure by =
        std::ranges::all_of(
            cpu.by_stack, [](const auto& row) { return row.second.nanos > 0; })
            ? &Weight::nanos
            : &Weight::count;
    Columns("Samples", "Hot methods, self");
    Table(Leaves(cpu.by_stack, false), by, cpu.total, top_);
    Columns("Samples", "Hot methods, with what they call");
    Table(Totals(cpu.by_stack), by, cpu.total, top_);
    Weight truncated;
    for (const auto& [index, weight] : cpu.by_stack) {
      if (profile_.stacks[index].truncated) truncated += weight;
    }
    if (truncated.count > 0)
      Row(truncated, by, cpu.total, "[truncated: outer callers are missing]");
    Columns("Samples", "Threads on the CPU");
    Table(Threads(cpu.by_thread), by, cpu.total, top_);
  }

  void Locks() {
    constexpr Measure kBy = &Weight::nanos;
    const Weight& whole = profile_.lock.total;
    std::vector<const std::pair<const std::string, Profile::Lock>*> locks;
    locks.reserve(profile_.locks.size());
    for (const auto& lock : profile_.locks) locks.push_back(&lock);
    std::ranges::stable_sort(locks, std::greater(), [](const auto* lock) {
      return lock->second.total.nanos;
    });
    Columns("Waits", "Contended locks");
    for (size_t i = 0; i < std::min(top_, locks.size()); ++i) {
      const auto& [name, lock] = *locks[i];
      Row(lock.total, kBy, whole, name);
      Table(Threads(lock.by_owner), kBy, whole, kDetailsPerLock, "  held by ");
      Table(Leaves(lock.by_stack, true), kBy, whole, kDetailsPerLock,
            "  wanted in ");
    }
    if (locks.size() > top_)
      Line(absl::StrFormat("%33s... and %d more", "", locks.size() - top_));
    Columns("Waits", "Threads waiting for locks");
    Table(Threads(profile_.lock.by_thread), kBy, whole, top_);
  }

  void OffCpu() {
    const Profile::View& off = profile_.off_cpu;
    Columns("Events", "Off the CPU, by reason");
    Table(profile_.off_cpu_reasons, &Weight::nanos, off.total, top_);
    Columns("Events", "Threads off the CPU");
    Table(Threads(off.by_thread), &Weight::nanos, off.total, top_);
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

Lists a recording's hot methods, threads, contended locks with their owners, its
clock and what was lost. FILE may be any writer's, plain or zstd.

  -n, --top ROWS   How many rows each table has. The default is 15.

Example:
  jfrw report -n 40 app.jfr
)",
                         Run};

}  // namespace jfrw::cli
