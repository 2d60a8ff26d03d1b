#include "samplers/wall/wall_samples.h"

#include <algorithm>

#include "base/status.h"
#include "samplers/core/period_setting.h"

namespace jfrw::internal {

// async-profiler's converter reads the fields by position.
absl::Status WallSamples::Prepare() {
  using enum FieldKind;
  JFRW_ASSIGN_OR_RETURN(
      event_, recorder_.DeclareDynamic(
                  {.name = kWallSampleType,
                   .label = "Wall-Clock Sample",
                   .category = {"Java Virtual Machine", "Profiling"},
                   .fields = {{"sampledThread", kEventThread, "Thread"},
                              StackTraceField(),
                              {"state", kThreadState, "Thread State"},
                              {"samples", kInt32, "Samples"},
                              {"timeSpan", kInt64, "Time to the Last Sample",
                               Unit::kTicks}}}));
  return event_.SetSetting("period", PeriodSetting(interval_));
}

void WallSamples::Write(const Run& run, CommitOptions options) noexcept {
  if (run.count <= 0 || !event_.enabled()) return;
  const auto count =
      static_cast<int32_t>(std::min<int64_t>(run.count, INT32_MAX));
  const ThreadState state =
      run.is_waiting ? ThreadState::kSleeping : ThreadState::kRunnable;
  const int64_t span =
      run.first == kNow || run.last <= run.first ? 0 : run.last - run.first;
  options.start = run.first;
  if (event_.CommitWith(options, {state, count, span}) !=
      CommitResult::kRecorded) {
    ++lost_;  // The recorder has counted the event.
    return ReportLost(run.count - 1);
  }
  (run.is_waiting ? waiting_ : running_) += count;
  if (run.failed) failed_ += count;
  ReportLost(run.count - count);
}

void WallSamples::ReportLost(int64_t count) noexcept {
  if (count <= 0) return;
  lost_ += count;
  event_.CountLost(count);
}

WallSamplerStatistics WallSamples::statistics() const noexcept {
  return {running_.load(), waiting_.load(), failed_.load(), lost_.load(),
          signals_.load()};
}

}  // namespace jfrw::internal
