#include "tools/cli/merge/off_cpu_input.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status.h"
#include "tools/cli/merge/interval_weights.h"
#include "tools/cli/merge/off_cpu_chunks.h"
#include "tools/cli/merge/off_cpu_intervals.h"
#include "tools/cli/merge/perf_text.h"
#include "tools/cli/merge/recording_summary.h"
#include "tools/cli/merge/sample_check.h"
#include "tools/cli/merge/wait_stacks.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {

namespace {

using internal::Quote;

constexpr char kPerfCommand[] =
    "perf record -e dummy --switch-events -k CLOCK_MONOTONIC -p PID -- sleep "
    "10; perf script --ns --show-switch-events > sched.txt";

constexpr char kSwitchEventFlags[] =
    "add --switch-events to perf record and --show-switch-events to perf "
    "script";

std::string Seconds(TimeRange range) {
  return absl::StrCat(range.begin / 1'000'000'000, " to ",
                      range.end / 1'000'000'000 + 1, " s");
}

absl::Status CheckOverlap(const std::string& path, TimeRange recording,
                          TimeRange perf) {
  if (perf.begin > perf.end) {
    return absl::FailedPreconditionError(absl::StrCat(
        Quote(path), " has no context switches; make it with: ", kPerfCommand,
        " (or use perf sched record)"));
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

// The threads that perf would have matched, had they not slept throughout.
std::vector<int64_t> SleepersWithoutSwitch(const RecordingSummary& summary,
                                           const ThreadMatcher::Result& match,
                                           const TidMap& known_tids,
                                           const WaitStacks& stacks,
                                           TimeRange window) {
  std::set<int64_t> tids;
  for (const auto& [host_tid, tid] : known_tids) tids.insert(tid);
  if (match.shares_tids) {
    for (const auto& [tid, identities] : summary.threads) tids.insert(tid);
  }
  for (const auto& [host_tid, tid] : match.tids) tids.erase(tid);
  std::erase_if(tids, [&](int64_t tid) {
    return !summary.threads.contains(tid) ||
           !stacks.WaitingSince(tid, window.end);
  });
  return {tids.begin(), tids.end()};
}

void SayUnmatched(const RecordingSummary& summary,
                  const ThreadMatcher::Result& match,
                  const std::vector<int64_t>& sleepers) {
  std::set<int64_t> matched(sleepers.begin(), sleepers.end());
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
    Say("no sample of a running thread falls in the time of perf's text, so "
        "its clock could not be checked");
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
  using Use =
      absl::FunctionRef<absl::Status(const OffCpuInterval&, const WaitStack&)>;

  // Gives the intervals that `check` accepts.
  absl::StatusOr<UnpairedSwitches> ForEach(PerfStacks perf_stacks,
                                           SampleCheck& check, Use use) const;

  // Sets `weights`, and returns a note on how much time has a stack.
  absl::StatusOr<std::string> Weigh();

  // Makes an event of each interval.
  absl::Status ForEachChunk(rewrite::ChunkVisitor use);

  std::string perf;
  RecordingSummary summary;
  TimeRange window;
  TidMap tids;
  std::vector<int64_t> sleepers;  // The recording's tids.
  WaitStacks stacks;
  std::optional<IntervalWeights> weights;  // If there are wall-clock samples.
  bool was_checked = false;
};

absl::StatusOr<UnpairedSwitches> OffCpuSource::ForEach(PerfStacks perf_stacks,
                                                       SampleCheck& check,
                                                       Use use) const {
  const auto give = [&](OffCpuInterval interval) {
    if (interval.switch_out == nullptr) {
      // Only samples tell a sleeping thread from one that had not yet started.
      const std::optional<int64_t> since =
          stacks.WaitingSince(interval.tid, interval.time.end);
      if (!since) return absl::OkStatus();
      interval.time.begin = std::max(interval.time.begin, *since);
    }
    if (!check.Accept(interval.tid, interval.time,
                      interval.reason() == OffCpuReason::kPreempted))
      return absl::OkStatus();
    return use(interval, stacks.Find(interval));
  };
  for (const int64_t tid : sleepers) JFRW_RETURN_IF_ERROR(give({tid, window}));
  return ForEachInterval(perf, tids, window, perf_stacks, give);
}

absl::StatusOr<std::string> OffCpuSource::Weigh() {
  SampleCheck check(summary, window);
  IntervalWeights& scale = weights.emplace(stacks.streaks());
  uint64_t count = 0;
  double nanos = 0;
  const auto add = [&](const OffCpuInterval& interval, const WaitStack& found) {
    scale.Add(interval, found);
    if (found.source == WaitStack::Source::kNone) {
      ++count;
      nanos += static_cast<double>(interval.time.end - interval.time.begin);
    }
    return absl::OkStatus();
  };
  JFRW_RETURN_IF_ERROR(ForEach(PerfStacks::kSkip, check, add).status());
  scale.Finish();
  if (count == 0) return "";
  return absl::StrFormat(
      "%d of the events, %.3f s in all, fell between wall-clock samples and "
      "have no stack from the recording; a shorter --wall gives more of them "
      "one",
      count, nanos / 1e9);
}

absl::Status OffCpuSource::ForEachChunk(rewrite::ChunkVisitor use) {
  OffCpuChunks chunks(summary.epoch_offset, window, stacks, use);
  SampleCheck check(summary, window);
  const auto add = [&](const OffCpuInterval& interval, const WaitStack& found) {
    const auto [begin, end] = interval.time;
    return chunks.Add(summary.ThreadAt(interval.tid, begin), interval, found,
                      weights ? weights->Weight(interval, found) : end - begin);
  };
  JFRW_ASSIGN_OR_RETURN(const UnpairedSwitches unpaired,
                        ForEach(PerfStacks::kRead, check, add));
  JFRW_RETURN_IF_ERROR(chunks.Finish());
  if (std::exchange(was_checked, true)) return absl::OkStatus();
  JFRW_RETURN_IF_ERROR(SayConflicts(summary, check));
  if (unpaired.count != 0) {
    Say(absl::StrFormat(
        "left out %d stays off the CPU whose end perf did not record, up to "
        "%.3f s in all; give perf larger buffers with -m or, with -p, %s",
        unpaired.count, unpaired.seconds, kSwitchEventFlags));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<OffCpuInput> OffCpuInput::Of(const rewrite::Input& recording,
                                            const std::string& perf,
                                            const TidMap& known_tids) {
  const auto source = std::make_shared<OffCpuSource>();
  source->perf = perf;
  RecordingSummary& summary = source->summary;
  JFRW_ASSIGN_OR_RETURN(summary, RecordingSummary::Of(recording));
  ThreadMatcher matcher(summary);
  SwitchInCheck switch_ins;
  JFRW_RETURN_IF_ERROR(ForEachSwitch(
      perf, [](int64_t) { return false; },
      [&](const ContextSwitch& change) {
        matcher.Observe(change);
        switch_ins.Observe(change);
        return absl::OkStatus();
      }));
  JFRW_RETURN_IF_ERROR(CheckOverlap(perf, summary.range, matcher.range()));
  if (switch_ins.LacksSwitchIns()) {
    return absl::FailedPreconditionError(absl::StrCat(
        Quote(perf),
        " lacks the switches that put threads back on a CPU, as sched_switch "
        "does when perf follows one process; ",
        kSwitchEventFlags));
  }
  source->window = summary.range.Within(matcher.range());
  JFRW_RETURN_IF_ERROR(source->stacks.Read(recording, source->window));
  AddLiveThreads(known_tids, matcher, summary);
  const ThreadMatcher::Result match = matcher.Match(known_tids);
  const TidMap& tids = source->tids = match.tids;
  source->sleepers = SleepersWithoutSwitch(summary, match, known_tids,
                                           source->stacks, source->window);
  SayUnmatched(summary, match, source->sleepers);
  if (tids.empty()) {
    return absl::FailedPreconditionError(
        "none of the recording's threads runs in perf's text when its samples "
        "say; give perf -k CLOCK_MONOTONIC and, while the program runs, add "
        "--pid with its pid on the host");
  }

  OffCpuInput result{.matched_threads = tids.size() + source->sleepers.size(),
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
  if (source->stacks.has_wall_samples()) {
    JFRW_ASSIGN_OR_RETURN(std::string note, source->Weigh());
    if (!note.empty()) result.notes.push_back(std::move(note));
  } else {
    result.notes.emplace_back(
        "no wall-clock sample falls in the time of perf's text; with --wall, "
        "the events would get jfrw's stacks");
  }
  result.input = {perf, [source](rewrite::ChunkVisitor use) {
                    return source->ForEachChunk(use);
                  }};
  return result;
}

}  // namespace jfrw::cli
