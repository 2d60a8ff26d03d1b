#include "tools/cli/merge/command.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status.h"
#include "tools/cli/chunk_file.h"
#include "tools/cli/merge/off_cpu_writer.h"
#include "tools/cli/merge/sample_check.h"
#include "tools/cli/merge/thread_matcher.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {
namespace {

using internal::Quote;

constexpr char kPerfCommand[] =
    "perf sched record -g -k CLOCK_MONOTONIC -- sleep 10; "
    "perf script --ns > sched.txt";

struct Request {
  std::string recording;
  std::string perf;
  std::string output;
  TidMap known_tids;
};

absl::StatusOr<Request> ReadRequest(Arguments& arguments) {
  Request request;
  JFRW_ASSIGN_OR_RETURN(const auto perf, arguments.TakeValue({"--perf"}));
  JFRW_ASSIGN_OR_RETURN(const auto output,
                        arguments.TakeValue({"-o", "--output"}));
  JFRW_ASSIGN_OR_RETURN(const auto pid, arguments.TakeValue({"--pid"}));
  JFRW_ASSIGN_OR_RETURN(request.recording, arguments.OnlyOperand("recording"));
  if (!perf || !output) {
    return absl::InvalidArgumentError(
        "merge needs --perf and -o: jfrw merge app.jfr --perf sched.txt -o "
        "out.jfr");
  }
  request.perf = *perf;
  request.output = *output;
  for (const std::string& input : {request.recording, request.perf}) {
    std::error_code error;
    const auto status = std::filesystem::status(input, error);
    if (exists(status) && !is_regular_file(status)) {
      return absl::InvalidArgumentError(
          Quote(input) + " must be a regular file, because it is read twice");
    }
  }
  if (pid) {
    int number = 0;
    if (!absl::SimpleAtoi(*pid, &number) || number <= 0) {
      return absl::InvalidArgumentError("--pid takes a process id, not " +
                                        Quote(*pid));
    }
    JFRW_ASSIGN_OR_RETURN(request.known_tids, ReadTidMap(number));
  }
  return request;
}

std::string Seconds(TimeRange range) {
  return absl::StrCat(range.begin / 1'000'000'000, " to ",
                      range.end / 1'000'000'000 + 1, " s");
}

absl::Status CheckOverlap(const Request& request, TimeRange recording,
                          TimeRange perf) {
  if (perf.begin > perf.end) {
    return absl::FailedPreconditionError(absl::StrCat(
        Quote(request.perf),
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
    summary.threads[tid] = {
        {.name = *name,
         .tid = tid,
         .constant = static_cast<uint32_t>(++summary.largest_constant)}};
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

// Writes an event for each off-CPU interval that has no sample in it, clipped
// to `window`. Returns how many.
absl::StatusOr<uint64_t> AddEvents(const std::string& perf,
                                   const RecordingSummary& summary,
                                   const TidMap& tids, TimeRange window,
                                   OutputFile& output) {
  OffCpuWriter writer(summary, output);
  SampleCheck check(summary, window);
  std::map<int64_t, ContextSwitch> off_cpu;  // By perf's tid.
  uint64_t count = 0;
  uint64_t unpaired = 0;
  const auto add = [&](const ContextSwitch& switch_out, int64_t end) {
    const TimeRange time = window.Within({switch_out.nanos, end});
    const int64_t tid = tids.at(switch_out.from.tid);
    if (time.empty() || !check.Accept(tid, time)) return absl::OkStatus();
    ++count;
    return writer.Add(summary.ThreadAt(tid, time.begin), time, switch_out);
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
  JFRW_RETURN_IF_ERROR(writer.EndChunk());
  JFRW_RETURN_IF_ERROR(SayConflicts(summary, check));
  if (unpaired != 0) {
    Say(absl::StrCat("left out ", unpaired,
                     " stays off the CPU whose end perf did not record"));
  }
  return count;
}

absl::StatusOr<int> Merge(Arguments& arguments) {
  JFRW_ASSIGN_OR_RETURN(const Request request, ReadRequest(arguments));
  JFRW_ASSIGN_OR_RETURN(OutputFile output,
                        OutputFile::Derive(request.output, FileKind::kRecording,
                                           {request.recording, request.perf}));
  JFRW_ASSIGN_OR_RETURN(RecordingSummary summary,
                        RecordingSummary::Of(request.recording));

  ThreadMatcher matcher(summary);
  JFRW_RETURN_IF_ERROR(ForEachSwitch(
      request.perf, [](int64_t) { return false; },
      [&](const ContextSwitch& change) {
        matcher.Observe(change);
        return absl::OkStatus();
      }));
  JFRW_RETURN_IF_ERROR(CheckOverlap(request, summary.range, matcher.range()));
  AddLiveThreads(request.known_tids, matcher, summary);
  const ThreadMatcher::Result match = matcher.Match(request.known_tids);
  const TidMap& tids = match.tids;
  SayUnmatched(summary, match);
  if (tids.empty()) {
    return absl::FailedPreconditionError(
        "none of the recording's threads runs in perf's text when its samples "
        "say; give perf -k CLOCK_MONOTONIC and, while the program runs, add "
        "--pid with its pid on the host");
  }

  // A recording that is still running may have grown since it was summarized.
  JFRW_RETURN_IF_ERROR(ForEachChunk(
      request.recording, [&](std::string_view chunk, uint64_t offset) {
        if (offset + chunk.size() <= summary.size) return output.Append(chunk);
        return absl::FailedPreconditionError(
            Quote(request.recording) +
            " is still being written; take a copy with jfrw dump");
      }));
  JFRW_ASSIGN_OR_RETURN(
      const uint64_t count,
      AddEvents(request.perf, summary, tids,
                summary.range.Within(matcher.range()), output));
  JFRW_RETURN_IF_ERROR(output.Publish());
  Say(absl::StrCat("added ", count, " off-CPU events for ", tids.size(), " of ",
                   summary.threads.size(), " threads"));
  if (!summary.lists_all_threads && request.known_tids.empty()) {
    Say("the recording may lack threads that had no event; while the program "
        "runs, --pid adds them");
  }
  if (match.inferred != 0) {
    Say(absl::StrCat(match.inferred,
                     " of them were matched by sample times and names; --pid "
                     "is exact while the program runs"));
  }
  return 0;
}

}  // namespace

const Command kMerge = {"merge", "Add off-CPU events from perf to a recording",
                        R"(Usage: jfrw merge FILE --perf TEXT -o OUT [--pid PID]

Writes a copy of FILE with a jfrw.OffCpu event for each time that one of its
threads left the CPU. FILE must be on the monotonic clock, which is the default.

  --perf TEXT       The output of perf script
  -o, --output OUT  The new recording
  --pid PID         The program's pid on the host, if it is in a container and
                    still runs. Without it, sample times and names match threads

Example:
  jfrw start -f app.jfr PID
  perf sched record -g -k CLOCK_MONOTONIC -- sleep 10
  jfrw stop PID
  perf script --ns > sched.txt
  jfrw merge app.jfr --perf sched.txt -o out.jfr
)",
                        Merge};

}  // namespace jfrw::cli
