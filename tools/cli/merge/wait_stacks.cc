#include "tools/cli/merge/wait_stacks.h"

#include <algorithm>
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

// A sample that needs a signal is taken when the thread is back on a CPU, and
// dated after the stack walk. These are the longest delays from the switch in
// for which it describes the interval before. The limit is low for a running
// sample, because its signal may also have been sent after the switch.
constexpr int64_t kMaxWaitingSampleDelay = 2'000'000;
constexpr int64_t kMaxRunningSampleDelay = 200'000;

// A wait with another stack can hide between two equal samples. Whatever share
// of a thread's time such waits have, under 2% of it is expected to hide in
// streaks of this many samples or more.
constexpr int64_t kLongStreak = 50;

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
    AddStreaks(tid, thread.waiting, /*joins=*/true);
    AddStreaks(tid, thread.running, /*joins=*/false);
    std::ranges::stable_sort(thread.lock_waits, {}, [](const LockWait& wait) {
      return wait.time.begin;
    });
  }
  return absl::OkStatus();
}

void WaitStacks::AddStreaks(int64_t tid, std::span<SampleRun> runs,
                            bool joins) {
  std::ranges::stable_sort(runs, {}, [](const SampleRun& run) {
    return std::pair(run.first, run.last);
  });
  for (SampleRun& run : runs) {
    if (!joins || &run == runs.data() || run.stack != streaks_.back().stack ||
        run.context != streaks_.back().context) {
      streaks_.push_back(
          {.tid = tid, .stack = run.stack, .context = run.context});
    }
    run.streak = streaks_.size() - 1;
    Streak& streak = streaks_.back();
    streak.time.Include(run.first);
    streak.time.Include(run.last);
    streak.count += run.count;
    streak.nanos_in_window +=
        run.EstimateCountIn(window_) * static_cast<double>(run.period);
  }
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
      first + span < window_.begin - 2 * period_) {
    return;
  }
  const int64_t tid = KernelTid(event["sampledThread"].Resolved());
  if (tid == 0) return;
  has_wall_samples_ = true;
  Thread& thread = threads_[tid];
  const bool is_waiting = event["state"].Text() == "STATE_SLEEPING";
  const StackTable::Id stack = table_.AddStack(event["stackTrace"]);
  if (!is_waiting && stack == 0) return;  // It is dated when it was given up.
  (is_waiting ? thread.waiting : thread.running)
      .push_back({.first = first,
                  .last = first + span,
                  .period = period_,
                  .count = static_cast<int32_t>(std::clamp<int64_t>(
                      event["samples"].Int(), 1, INT32_MAX)),
                  .stack = stack,
                  .context = table_.AddContextOf(event)});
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

double WaitStacks::SampleRun::EstimateCountIn(TimeRange time) const {
  const TimeRange common = time.Within({first, last});
  if (common.begin > common.end) return 0;
  if (first == last) return count;
  return count * static_cast<double>(common.end - common.begin) /
         static_cast<double>(last - first);
}

WaitStack WaitStacks::Find(const OffCpuInterval& interval) const {
  const auto thread = threads_.find(interval.tid);
  if (thread == threads_.end()) return {};
  const std::optional<size_t> streak = FindStreak(thread->second, interval);
  const std::vector<LockWait>& waits = thread->second.lock_waits;
  const auto later = std::ranges::upper_bound(
      waits, interval.time.begin, {},
      [](const LockWait& wait) { return wait.time.begin; });
  if (later != waits.begin() && interval.time.begin < later[-1].time.end) {
    return {WaitStack::Source::kLockWait, later[-1].stack, later[-1].context,
            streak};
  }
  if (!streak) return {};
  return {WaitStack::Source::kWallSample, streaks_[*streak].stack,
          streaks_[*streak].context, streak};
}

std::optional<size_t> WaitStacks::FindStreak(
    const Thread& thread, const OffCpuInterval& interval) const {
  const bool is_preempted = interval.reason() == OffCpuReason::kPreempted;
  const SampleRun* run = nullptr;
  if (is_preempted)
    run = FindRun(thread.running, interval, kMaxRunningSampleDelay);
  if (run == nullptr) {
    run =
        FindRun(thread.waiting, interval,
                is_preempted ? kMaxRunningSampleDelay : kMaxWaitingSampleDelay);
  }
  if (run != nullptr) return run->streak;

  const auto later = std::ranges::lower_bound(
      thread.waiting, interval.time.begin, {}, &SampleRun::first);
  if (is_preempted || later == thread.waiting.begin()) return std::nullopt;
  const Streak& around = streaks_[later[-1].streak];
  if (around.count < kLongStreak || around.time.end < interval.time.end) {
    return std::nullopt;
  }
  return later[-1].streak;
}

// Of the runs that must have a sample of the interval, the one that overlaps
// it most. One with a stack comes first.
const WaitStacks::SampleRun* WaitStacks::FindRun(
    std::span<const SampleRun> runs, const OffCpuInterval& interval,
    int64_t max_delay) {
  const int64_t begin = interval.time.begin;
  const int64_t end =
      std::min(interval.time.end + max_delay, interval.next_switch_out);
  auto run = std::ranges::lower_bound(runs, begin, {}, &SampleRun::first);
  if (run != runs.begin()) --run;
  const SampleRun* best = nullptr;
  std::pair<bool, int64_t> best_rank(false, INT64_MIN);
  for (; run != runs.end() && run->first < end; ++run) {
    const TimeRange common = interval.time.Within({run->first, run->last});
    const int64_t overlap = common.end - common.begin;
    const bool has_sample = run->first >= begin ||
                            (run->last >= begin && run->last < end) ||
                            (run->period > 0 && overlap >= 2 * run->period);
    const std::pair rank(run->stack != 0, overlap);
    if (!has_sample || rank <= best_rank) continue;
    best = &*run;
    best_rank = rank;
  }
  return best;
}

std::optional<int64_t> WaitStacks::WaitingSince(int64_t tid,
                                                int64_t time) const {
  const auto entry = threads_.find(tid);
  if (entry == threads_.end()) return std::nullopt;
  const Thread& thread = entry->second;
  const auto later =
      std::ranges::lower_bound(thread.waiting, time, {}, &SampleRun::first);
  // A thread whose samples end earlier has exited.
  if (later == thread.waiting.begin() ||
      later[-1].last + 2 * later[-1].period < time) {
    return std::nullopt;
  }
  const auto is_other = [&](const SampleRun& run) {
    return run.last >= window_.begin && run.first < time &&
           run.streak != later[-1].streak;
  };
  if (std::ranges::any_of(thread.waiting, is_other) ||
      std::ranges::any_of(thread.running, is_other)) {
    return std::nullopt;
  }
  return streaks_[later[-1].streak].time.begin;
}

}  // namespace jfrw::cli
