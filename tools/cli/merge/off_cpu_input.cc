#include "tools/cli/merge/off_cpu_input.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status.h"
#include "tools/cli/merge/off_cpu_chunks.h"
#include "tools/cli/merge/perf_text.h"
#include "tools/cli/merge/recording_summary.h"
#include "tools/cli/merge/sample_check.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {

namespace {

using internal::Quote;

constexpr char kPerfCommand[] =
    "perf sched record -g -k CLOCK_MONOTONIC -- sleep 10; "
    "perf script --ns > sched.txt";

std::string Seconds(TimeRange range) {
  return absl::StrCat(range.begin / 1'000'000'000, " to ",
                      range.end / 1'000'000'000 + 1, " s");
}

absl::Status CheckOverlap(const std::string& path, TimeRange recording,
                          TimeRange perf) {
  if (perf.begin > perf.end) {
    return absl::FailedPreconditionError(absl::StrCat(
        Quote(path),
        " has no sched_switch events; make it with: ", kPerfCommand));
  }
  if (!recording.Within(perf).empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "the recording (", Seconds(recording), " after boot) and perf's text (",
      Seconds(perf),
      ") do not overlap; while jfrw records, run: ", kPerfCommand));
}

std::string Describe(const RecordedThread& thread) {
  return absl::StrCat("thread ", Quote(thread.name), " (tid ", thread.tid, ")");
}

// Says the first few of `count` lines, and how many more there are.
void SayFirst(size_t count, absl::FunctionRef<std::string(size_t)> line) {
  constexpr size_t kShown = 10;
  for (size_t i = 0; i < std::min(count, kShown); ++i) Say(line(i));
  if (count > kShown) Say(absl::StrCat("... and ", count - kShown, " more"));
}

// Adds the threads that only /proc and perf's text know, if /proc's process is
// the recording's.
void AddLiveThreads(const TidMap& live, const ThreadMatcher& matcher,
                    RecordingSummary& summary) {
  if (std::ranges::none_of(live, [&](const auto& tids) {
        return summary.threads.contains(tids.second);
      })) {
    return;
  }
  for (const auto& [host_tid, tid] : live) {
    const std::optional<std::string> name = matcher.NameOf(host_tid);
    if (!name || summary.threads.contains(tid)) continue;
    summary.threads[tid] = {{.name = *name, .tid = tid}};
  }
}

void SayUnmatched(const RecordingSummary& summary,
                  const ThreadMatcher::Result& match) {
  std::set<int64_t> matched;
  for (const auto& [host_tid, tid] : match.tids) matched.insert(tid);
  std::vector<const RecordedThread*> unmatched;
  for (const auto& [tid, identities] : summary.threads) {
    if (!matched.contains(tid)) unmatched.push_back(&identities.back());
  }
  SayFirst(unmatched.size(), [&](size_t i) {
    return (match.shares_tids ? "no switch" : "no match") +
           (" in perf's text for " + Describe(*unmatched[i]));
  });
}

// Fails if perf's text and the samples disagree throughout.
absl::Status SayConflicts(const RecordingSummary& summary,
                          const SampleCheck& check) {
  if (!check.has_samples()) {
    Say("no CPU sample falls in the time of perf's text, so its clock could "
        "not be checked");
  }
  const auto& conflicts = check.conflicts();
  SayFirst(conflicts.size(), [&](size_t i) {
    const auto& [tid, interval, samples] = conflicts[i];
    return absl::StrFormat(
        "perf has %s off the CPU from %.6f to %.6f s, but %d of its CPU "
        "samples are there",
        Describe(summary.ThreadAt(tid, interval.begin)),
        static_cast<double>(interval.begin) / 1e9,
        static_cast<double>(interval.end) / 1e9, samples);
  });
  if (check.ConflictsAreWidespread()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "perf's text and the recording's samples disagree throughout, so perf "
        "was on another clock or lost most switches; run: ",
        kPerfCommand));
  }
  if (!conflicts.empty()) {
    Say(absl::StrCat("left out ", conflicts.size(),
                     " stays off the CPU that the samples contradict; perf "
                     "lost switches (raise its -m) or was on another clock"));
  }
  return absl::OkStatus();
}

struct OffCpuSource {
  // Makes an event of each off-CPU interval that has no sample in it, clipped
  // to `window`.
  absl::Status ForEachChunk(rewrite::ChunkVisitor use);

  std::string perf;
  RecordingSummary summary;
  TidMap tids;
  TimeRange window;
  bool was_checked = false;
};

absl::Status OffCpuSource::ForEachChunk(rewrite::ChunkVisitor use) {
  OffCpuChunks chunks(summary.epoch_offset, window, use);
  SampleCheck check(summary, window);
  std::map<int64_t, ContextSwitch> off_cpu;  // By perf's tid.
  uint64_t unpaired = 0;
  const auto add = [&](const ContextSwitch& switch_out, int64_t end) {
    const TimeRange time = window.Within({switch_out.nanos, end});
    const int64_t tid = tids.at(switch_out.from.tid);
    if (time.empty() || !check.Accept(tid, time)) return absl::OkStatus();
    return chunks.Add(summary.ThreadAt(tid, time.begin), time, switch_out);
  };
  const auto is_ours = [&](int64_t tid) { return tids.contains(tid); };
  const auto follow = [&](const ContextSwitch& change) {
    if (const auto back = off_cpu.extract(change.to.tid)) {
      JFRW_RETURN_IF_ERROR(add(back.mapped(), change.nanos));
    }
    unpaired += off_cpu.erase(change.from.tid);
    const bool exited =
        change.state == 'X' || change.state == 'x' || change.state == 'Z';
    if (is_ours(change.from.tid) && !exited) off_cpu[change.from.tid] = change;
    return absl::OkStatus();
  };
  JFRW_RETURN_IF_ERROR(ForEachSwitch(perf, is_ours, follow));
  for (const auto& [tid, switch_out] : off_cpu) {
    JFRW_RETURN_IF_ERROR(add(switch_out, window.end));
  }
  JFRW_RETURN_IF_ERROR(chunks.Finish());
  if (std::exchange(was_checked, true)) return absl::OkStatus();
  JFRW_RETURN_IF_ERROR(SayConflicts(summary, check));
  if (unpaired != 0) {
    Say(absl::StrCat("left out ", unpaired,
                     " stays off the CPU whose end perf did not record"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<OffCpuInput> OffCpuInput::Of(const rewrite::Input& recording,
                                            const std::string& perf,
                                            const TidMap& known_tids) {
  JFRW_ASSIGN_OR_RETURN(RecordingSummary summary,
                        RecordingSummary::Of(recording));
  ThreadMatcher matcher(summary);
  JFRW_RETURN_IF_ERROR(ForEachSwitch(
      perf, [](int64_t) { return false; },
      [&](const ContextSwitch& change) {
        matcher.Observe(change);
        return absl::OkStatus();
      }));
  JFRW_RETURN_IF_ERROR(CheckOverlap(perf, summary.range, matcher.range()));
  AddLiveThreads(known_tids, matcher, summary);
  const ThreadMatcher::Result match = matcher.Match(known_tids);
  const TidMap& tids = match.tids;
  SayUnmatched(summary, match);
  if (tids.empty()) {
    return absl::FailedPreconditionError(
        "none of the recording's threads runs in perf's text when its samples "
        "say; give perf -k CLOCK_MONOTONIC and, while the program runs, add "
        "--pid with its pid on the host");
  }

  OffCpuInput result{.matched_threads = tids.size(),
                     .all_threads = summary.threads.size()};
  if (!summary.lists_all_threads && known_tids.empty()) {
    result.notes.emplace_back(
        "the recording may lack threads that had no event; while the program "
        "runs, --pid adds them");
  }
  if (match.inferred != 0) {
    result.notes.push_back(
        absl::StrCat(match.inferred,
                     " of them were matched by sample times and names; --pid "
                     "is exact while the program runs"));
  }
  const TimeRange window = summary.range.Within(matcher.range());
  const auto source =
      std::make_shared<OffCpuSource>(perf, std::move(summary), tids, window);
  result.input = {perf, [source](rewrite::ChunkVisitor use) {
                    return source->ForEachChunk(use);
                  }};
  return result;
}

}  // namespace jfrw::cli
