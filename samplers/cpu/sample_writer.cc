#include "samplers/cpu/sample_writer.h"

#include <algorithm>
#include <string>
#include <utility>

#include "base/status.h"
#include "samplers/core/period_setting.h"

namespace jfrw::internal {

using std::memory_order_relaxed;

SampleWriter::SampleWriter(Recorder& recorder, CpuSamplerOptions options)
    : recorder_(recorder), options_(std::move(options)), buffers_(recorder) {}

absl::Status SampleWriter::Prepare() {
  JFRW_RETURN_IF_ERROR(buffers_.Prepare());
  UpdatePeriod();
  JFRW_ASSIGN_OR_RETURN(samples_lost_, recorder_.DeclareStandard<int32_t>(
                                           "jdk.CPUTimeSamplesLost"));
  JFRW_ASSIGN_OR_RETURN(thread_,
                        recorder_.Declare<>({.name = "jfrw.Thread",
                                             .label = "Thread Without a Sample",
                                             .category = {"Flight Recorder"}}));
  const std::string period = PeriodSetting(options_.interval);
  if (options_.cpu_time_events) {
    JFRW_ASSIGN_OR_RETURN(
        cpu_time_sample_,
        (recorder_.DeclareStandard<bool, uint64_t, bool>("jdk.CPUTimeSample")));
    return cpu_time_sample_.SetSetting("throttle", period);
  }
  JFRW_ASSIGN_OR_RETURN(
      execution_sample_,
      recorder_.DeclareStandard<ThreadState>("jdk.ExecutionSample"));
  return execution_sample_.SetSetting("period", period);
}

void SampleWriter::UpdatePeriod() {
  period_ticks_.store(recorder_.clock().ToTicks(options_.interval),
                      memory_order_relaxed);
}

void SampleWriter::Sample(const Thread& thread, const ucontext_t& context,
                          uint16_t count) noexcept {
  if (options_.defer && Defer(context, count)) return;
  const StackBuffers::Loan loan(buffers_);
  const std::span<Frame> frames = loan.frames();
  if (frames.empty()) return ReportLost(thread, count);
  Commit(thread, frames, options_.walker->Walk(context, frames), count, kNow,
         &CurrentTraceContext());
}

void SampleWriter::Sample(const Thread& thread, const ucontext_t& context,
                          uint16_t count, KernelChains& chains) noexcept {
  const StackBuffers::Loan loan(buffers_);
  const std::span<Frame> frames = loan.frames();
  if (frames.empty()) return ReportLost(thread, count);
  const size_t room = std::min(chains.deepest(), frames.size() / 2);
  const std::span<Frame> user = frames.subspan(room);
  const WalkResult walk = options_.walker->Walk(context, user);
  while (count > 0) {
    const size_t shares = std::max<size_t>(chains.left(), 1);
    const auto repeat = static_cast<uint16_t>((count + shares - 1) / shares);
    const size_t depth = chains.Take(frames.first(room));
    Write({.stack = frames.subspan(room - depth,
                                   depth + std::min(walk.depth, user.size())),
           .truncated = walk.depth >= user.size(),
           .thread = &thread,
           .repeat = repeat,
           .from_signal = true,
           .context = &CurrentTraceContext()},
          walk.failed, /*biased=*/false);
    count -= repeat;
  }
}

void SampleWriter::Commit(const Thread& thread, std::span<const Frame> frames,
                          WalkResult walk, uint16_t count, int64_t ticks,
                          const TraceContext* context) noexcept {
  Write({.start = ticks,
         .stack = frames.first(std::min(walk.depth, frames.size())),
         .thread = &thread,
         .repeat = count,
         .from_signal = true,
         .context = context},
        walk.failed, /*biased=*/false);
}

bool SampleWriter::Defer(const ucontext_t& context, uint16_t count) noexcept {
  deferred_.fetch_add(count);  // First: another thread may commit it at once.
  if (options_.defer(context, {recorder_.clock().Now(), count})) return true;
  deferred_.fetch_sub(count);
  return false;
}

CommitResult SampleWriter::CommitDeferred(DeferredSample sample,
                                          CommitOptions options) noexcept {
  const auto weight = static_cast<uint16_t>(sample.weight);
  int64_t deferred = deferred_.load();
  do {
    if (deferred == kAbandoned) return CommitResult::kNotRecorded;
    if (weight == 0 || weight != sample.weight || weight > deferred) {
      CountMistake("a sample was committed twice, or was never deferred");
      return CommitResult::kRefused;
    }
  } while (!deferred_.compare_exchange_weak(deferred, deferred - weight));
  options.start = sample.time;
  options.repeat = weight;
  options.from_signal = true;  // No flood of other events can displace it.
  return Write(options, /*failed=*/false, /*biased=*/true)
             ? CommitResult::kRecorded
             : CommitResult::kNotRecorded;
}

void SampleWriter::AbandonDeferred() noexcept {
  if (const int64_t count = deferred_.exchange(kAbandoned); count > 0)
    ReportLost({.name = "deferred samples"}, count);
}

bool SampleWriter::Write(const CommitOptions& options, bool failed,
                         bool biased) noexcept {
  const bool stored =
      options_.cpu_time_events
          ? cpu_time_sample_.CommitWith(
                options, failed, period_ticks_.load(memory_order_relaxed),
                biased)
          : execution_sample_.CommitWith(options, ThreadState::kDefault);
  // The recorder writes its own losses into the recording.
  (stored ? samples_ : lost_).fetch_add(options.repeat, memory_order_relaxed);
  if (stored && failed) failed_.fetch_add(options.repeat, memory_order_relaxed);
  return stored;
}

void SampleWriter::ReportLost(const Thread& thread, int64_t count) noexcept {
  lost_.fetch_add(count, memory_order_relaxed);
  for (; count > 0; count -= INT32_MAX) {
    samples_lost_.CommitWith(
        {.thread = &thread, .from_signal = true},
        static_cast<int32_t>(std::min<int64_t>(count, INT32_MAX)));
  }
}

CpuSamplerStatistics SampleWriter::statistics() const noexcept {
  return {samples_.load(memory_order_relaxed),
          failed_.load(memory_order_relaxed), lost_.load(memory_order_relaxed)};
}

}  // namespace jfrw::internal
