#include "tools/cli/merge/wait_stacks.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string_view>
#include <utility>

#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "base/status.h"
#include "jfr_format/context_fields.h"

namespace jfrw::cli {
namespace {

using format::ReadValue;
using format::Type;

// Two such values can be added.
bool IsPlausible(int64_t nanos) { return nanos >= 0 && nanos < INT64_MAX / 2; }

bool IsLockWait(const Type& type) {
  return type.name == "jdk.JavaMonitorEnter" || type.name == "jdk.ThreadPark";
}

// From "50 ms", or 0.
int64_t ParsePeriod(std::string_view text) {
  constexpr size_t kMaxBytes = 32;
  absl::Duration period;
  const bool is_valid =
      text.size() <= kMaxBytes &&
      absl::ParseDuration(absl::StrReplaceAll(text, {{" ", ""}}), &period) &&
      period > absl::ZeroDuration() && period <= absl::Hours(24);
  return is_valid ? absl::ToInt64Nanoseconds(period) : 0;
}

}  // namespace

absl::Status WaitStacks::Read(const rewrite::Input& recording,
                              TimeRange window) {
  window_ = window;
  JFRW_RETURN_IF_ERROR(recording.for_each_chunk([&](std::string_view bytes,
                                                    uint64_t offset) {
    return format::ReadChunk(
        bytes, offset, [&](const format::Chunk& chunk) { ReadChunk(chunk); });
  }));
  for (auto& [tid, thread] : threads_) {
    std::ranges::stable_sort(thread.runs, {}, [](const SampleRun& run) {
      return std::pair(run.first, run.last);
    });
    std::ranges::stable_sort(thread.lock_waits, {}, [](const LockWait& wait) {
      return wait.time.begin;
    });
  }
  return absl::OkStatus();
}

void WaitStacks::ReadChunk(const format::Chunk& chunk) {
  bool states_clock = false;
  const Type* const wall = chunk.FindType(kWallSampleEvent);
  chunk.ForEachEvent([&](const Type& type, const ReadValue& event) {
    states_clock |= type.name == "jfrw.Clock";
    if (wall != nullptr && type.name == "jdk.ActiveSetting" &&
        std::cmp_equal(event["id"].Int(), wall->id) &&
        event["name"].Text() == "period") {
      period_ = ParsePeriod(event["value"].Text());
    }
  });
  // Another writer's times are not exact enough.
  if (!states_clock) return;
  table_.StartChunk();
  chunk.ForEachEvent([&](const Type& type, const ReadValue& event) {
    if (&type == wall) {
      AddRun(event);
    } else if (IsLockWait(type)) {
      AddLockWait(event);
    } else {
      return;
    }
    has_context_fields_ =
        has_context_fields_ || type.IndexOf(format::kSpanIdField) >= 0;
  });
}

void WaitStacks::AddRun(const ReadValue& event) {
  const int64_t first = event.At(0).Int();
  const int64_t span = event["timeSpan"].Int();
  // The last sample before the window shows a wait that is under way.
  if (!IsPlausible(first) || !IsPlausible(span) || first > window_.end ||
      first + span < window_.begin - period_) {
    return;
  }
  const int64_t tid = KernelTid(event["sampledThread"].Resolved());
  if (tid == 0) return;
  has_wall_samples_ = true;
  threads_[tid].runs.push_back(
      {.first = first,
       .last = first + span,
       .period = period_,
       .count = static_cast<int32_t>(
           std::clamp<int64_t>(event["samples"].Int(), 1, INT32_MAX)),
       .stack = table_.AddStack(event["stackTrace"]),
       .context = table_.AddContextOf(event),
       .is_waiting = event["state"].Text() == "STATE_SLEEPING"});
}

void WaitStacks::AddLockWait(const ReadValue& event) {
  const int64_t begin = event.At(0).Int();
  const int64_t duration = event["duration"].Int();
  if (!IsPlausible(begin) || !IsPlausible(duration)) return;
  // A wait that is shorter than the lock sampler's threshold is written with
  // that as its duration, and so seems to cover what the thread did next. The
  // recording does not state the threshold, but a measured duration is seldom a
  // whole number of microseconds.
  if (duration % 1000 == 0) return;
  const TimeRange time{begin, begin + duration};
  if (time.Within(window_).empty()) return;
  const int64_t tid = KernelTid(event["eventThread"].Resolved());
  if (tid == 0) return;
  if (const StackTable::Id stack = table_.AddStack(event["stackTrace"])) {
    threads_[tid].lock_waits.push_back(
        {time, stack, table_.AddContextOf(event)});
  }
}

int64_t WaitStacks::SampleRun::CountBefore(int64_t time) const {
  if (time <= first) return 0;
  if (time > last) return count;
  const double steps = static_cast<double>(time - first) * (count - 1) /
                       static_cast<double>(last - first);
  return std::max<int64_t>(1, static_cast<int64_t>(std::ceil(steps)));
}

WaitStack WaitStacks::Find(const OffCpuInterval& interval) const {
  const auto thread = threads_.find(interval.tid);
  if (thread == threads_.end()) return {};
  const std::vector<LockWait>& waits = thread->second.lock_waits;
  const auto later = std::ranges::upper_bound(
      waits, interval.time.begin, {},
      [](const LockWait& wait) { return wait.time.begin; });
  if (later != waits.begin() && interval.time.begin < later[-1].time.end) {
    return {WaitStack::Source::kLockWait, later[-1].stack, later[-1].context};
  }
  return FindSamples(thread->second, interval);
}

// A run may have samples in several intervals, and none in one between them.
// If several stacks have samples in the interval, the commonest wins.
WaitStack WaitStacks::FindSamples(const Thread& thread,
                                  const OffCpuInterval& interval) {
  const auto [begin, end] = interval.time;
  auto run =
      std::ranges::lower_bound(thread.runs, begin, {}, &SampleRun::first);
  if (run != thread.runs.begin()) --run;
  const bool is_asleep = interval.reason() == OffCpuReason::kSleeping;
  std::map<std::pair<StackTable::Id, StackTable::Id>, int64_t> counts;
  int64_t highest = 0;
  WaitStack found;
  for (; run != thread.runs.end() && run->first < end; ++run) {
    const int64_t inside = run->CountBefore(end) - run->CountBefore(begin);
    if (inside == 0 || run->stack == 0 || (is_asleep && !run->is_waiting))
      continue;
    found.source = WaitStack::Source::kWallSample;
    found.sampled_nanos +=
        static_cast<double>(inside) * static_cast<double>(run->period);
    const int64_t count = counts[{run->stack, run->context}] += inside;
    if (count <= highest) continue;
    highest = count;
    found.stack = run->stack;
    found.context = run->context;
  }
  return found;
}

std::optional<int64_t> WaitStacks::WaitingSince(int64_t tid,
                                                int64_t time) const {
  const auto thread = threads_.find(tid);
  if (thread == threads_.end()) return std::nullopt;
  const SampleRun* first = nullptr;
  const SampleRun* last = nullptr;
  for (const SampleRun& run : thread->second.runs) {
    if (run.first >= time) break;
    if (first == nullptr || first->last < window_.begin) first = &run;
    last = &run;
    if (run.last >= window_.begin &&
        (!run.is_waiting || run.stack != first->stack)) {
      return std::nullopt;
    }
  }
  // A thread whose samples end earlier has exited.
  if (last == nullptr || !last->is_waiting ||
      last->last + 2 * last->period < time) {
    return std::nullopt;
  }
  return first->first;
}

}  // namespace jfrw::cli
