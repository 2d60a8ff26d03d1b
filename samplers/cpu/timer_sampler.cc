#include "samplers/cpu/timer_sampler.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "clocks/posix_clock.h"
#include "recorder/recorder_access.h"
#include "samplers/core/alternate_stacks.h"
#include "samplers/core/pacing.h"

namespace jfrw::internal {

using namespace std::chrono_literals;

// What an idle process may use before its threads are looked at again.
constexpr int64_t kIdleCpu = 10'000'000;

size_t TimerSampler::PlannedMemory(size_t memory_limit) {
  return ThreadTimers::PlannedMemory(memory_limit) +
         StackBuffers::PlannedMemory(memory_limit);
}

absl::StatusOr<std::unique_ptr<TimerSampler>> TimerSampler::Start(
    Recorder& recorder, ThreadRegistry& threads,
    const CpuSamplerOptions& options, std::unique_ptr<EarlyTimer> early,
    const ClockAccess* clock) {
  std::unique_ptr<TimerSampler> sampler(
      new TimerSampler(recorder, threads, options));
  JFRW_RETURN_IF_ERROR(sampler->Prepare(std::move(early), clock));
  return sampler;
}

TimerSampler::TimerSampler(Recorder& recorder, ThreadRegistry& threads,
                           const CpuSamplerOptions& options)
    : recorder_(recorder),
      threads_(threads),
      settings_{options.signal, options.interval.count(), KernelTickNanos()},
      samples_(recorder, options),
      load_(recorder),
      timers_(recorder, samples_, settings_) {}

absl::Status TimerSampler::Prepare(std::unique_ptr<EarlyTimer> early,
                                   const ClockAccess* clock) {
  JFRW_RETURN_IF_ERROR(samples_.Prepare());
  JFRW_RETURN_IF_ERROR(load_.Prepare());
  JFRW_ASSIGN_OR_RETURN(
      unsampled_threads_,
      recorder_.Declare<int64_t>({.name = "jfrw.UnsampledThreads",
                                  .label = "Threads Without a CPU Timer",
                                  .category = {"Flight Recorder"},
                                  .thread = false},
                                 {"count", "Count"}));
  const auto audit_for_dump = [this](FlushReason reason) {
    if (reason != FlushReason::kDump) return;
    const std::lock_guard lock(mutex_);
    if (!running_) return;
    threads_.files().Run(
        [&] { Audit(/*is_final=*/false, /*with_thread_loads=*/true); });
  };
  on_dump_ = RecorderAccess::OnFlush(recorder_, audit_for_dump,
                                     /*needs_period=*/[] { return false; });
  BlockInAlternateStackHandlers(settings_.signal);
  const bool is_resumed = early != nullptr;
  const int64_t early_cpu = is_resumed ? early->process_cpu_at_start() : 0;
  timers_.TakeOver(std::move(early));
  if (clock != nullptr) {
    JFRW_ASSIGN_OR_RETURN(
        auto events, ClockEvents::Start(recorder_, *clock, settings_.interval));
    timers_.UseClockEvents(std::move(events));
    if (!clock->shortfall.ok())
      recorder_.Log(LogLevel::kWarning, Explain(clock->shortfall));
  }
  JFRW_RETURN_IF_ERROR(threads_.Observe(*this));
  if (clock == nullptr && settings_.interval < settings_.tick) {
    recorder_.Log(LogLevel::kWarning,
                  absl::StrCat("the kernel checks CPU timers only every ",
                               static_cast<double>(settings_.tick) / 1e6,
                               " ms, so each stack is written several times; "
                               "the event cpu-clock (-e cpu-clock, or "
                               "event=cpu-clock) takes each anew"));
  }
  const std::lock_guard lock(mutex_);
  running_ = true;
  explained_cpu_ = cpu_at_audit_ =
      is_resumed ? early_cpu : ReadNanos(CLOCK_PROCESS_CPUTIME_ID);
  next_second_ = SteadyClock::now() + 1s;
  next_thread_loads_ = SteadyClock::now() + 10s;
  return absl::OkStatus();
}

void TimerSampler::Stop() noexcept {
  NoThrow([&] {
    const std::lock_guard lock(mutex_);
    if (!std::exchange(running_, false)) return;
    alarm_.reset();
    threads_.files().Run([&] {
      load_.ReportProcess();
      Audit(/*is_final=*/true, /*with_thread_loads=*/true);
    });
    LogWarnings();
  });
  on_dump_ = {};
  NoThrow([&] { threads_.Unobserve(*this); });
  samples_.AbandonDeferred();
  timers_.TakeOver(nullptr);
  NoThrow([&] { timers_.UseClockEvents(nullptr); });
}

void TimerSampler::OnLeaving(KernelThread& thread) {
  timers_.Report(thread, /*is_last=*/true, &load_);
}

void TimerSampler::Poll(SteadyClock::time_point now) {
  const std::lock_guard lock(mutex_);
  alarm_.reset();
  found_idle_ = false;
  if (!running_) return;
  if (now >= next_second_) {
    next_second_ = now + 1s;
    samples_.UpdatePeriod();
    threads_.files().Run([&] {
      found_idle_ = load_.ReportProcess();
      AuditIfDue(now);
    });
    LogWarnings();
  }
  // An idle process gets no signals, and so needs no checks. A handler can
  // overflow an alternate stack only in a process that has one.
  const CpuSamplerStatistics so_far = counts();
  const uint64_t signals = so_far.samples + so_far.lost_samples;
  if (now < next_handler_check_ ||
      (!has_seen_alternate_stack.load() && now < last_handler_check_ + 1s) ||
      std::exchange(signals_at_check_, signals) == signals) {
    return;
  }
  last_handler_check_ = now;
  next_handler_check_ =
      Paced(2000, [&] { BlockInAlternateStackHandlers(settings_.signal); });
}

void TimerSampler::AuditIfDue(SteadyClock::time_point now) {
  const int64_t cpu = ReadNanos(CLOCK_PROCESS_CPUTIME_ID);
  if (cpu - cpu_at_audit_ <= kIdleCpu || now < next_audit_) return;
  cpu_at_audit_ = cpu;
  const bool with_loads = now >= next_thread_loads_;
  if (with_loads) next_thread_loads_ = now + 10s;
  next_audit_ = Paced(1000, [&] { Audit(/*is_final=*/false, with_loads); });
  // If one thread starts and another exits, their number stays the same. The
  // audit removes the second, unless it had no timer.
  if (reported_refusals_ > 0) threads_.RequestScan();
}

bool TimerSampler::Rest(Wakeup& wakeup) {
  const std::lock_guard lock(mutex_);
  return running_ && found_idle_ && signal_is_ours_ &&
         alarm_.emplace(wakeup).Set(settings_.signal, kIdleCpu).ok();
}

void TimerSampler::Audit(bool is_final, bool with_thread_loads) {
  // The process's clock first, so that the difference is never too large.
  const int64_t process_cpu = ReadNanos(CLOCK_PROCESS_CPUTIME_ID);
  const ThreadTimers::Coverage coverage = timers_.ReportAll(
      threads_, is_final, with_thread_loads ? &load_ : nullptr);
  // Each estimate is right on average, and off by about half a step. Before the
  // final audit, later ones may make up for it.
  const int64_t step = std::max(settings_.interval, settings_.tick);
  const auto noise = static_cast<int64_t>(2 * std::sqrt(coverage.estimates) *
                                          static_cast<double>(step));
  const int64_t missed = process_cpu - explained_cpu_ - coverage.cpu;
  if (missed >= step + (is_final ? 0 : noise)) {
    const int64_t count = missed / settings_.interval;
    samples_.ReportLost({.name = "threads without a timer"}, count);
    explained_cpu_ += count * settings_.interval;
  }
  if (std::exchange(reported_refusals_, coverage.refused) != coverage.refused)
    unsampled_threads_.Commit(coverage.refused);
}

// Never under the registry's lock, nor on a thread that is starting.
void TimerSampler::LogWarnings() {
  const bool ours = IsSignalOurs(settings_.signal);
  if (std::exchange(signal_is_ours_, ours) && !ours) {
    recorder_.Log(
        LogLevel::kWarning,
        absl::StrCat("another handler has taken signal ", settings_.signal,
                     "; choose another if samples are lost"));
  }
  if (const ClockEvents* const events = timers_.clock_events())
    WarnOfClockEvents(*events);
  const absl::Status refusal = timers_.refusal();
  if ((refusal.ok() && threads_.most_refused() == 0) ||
      std::exchange(warned_of_refusal_, true)) {
    return;
  }
  recorder_.Log(
      LogLevel::kWarning,
      absl::StrCat(
          "some threads are not sampled, and their CPU is reported as lost: ",
          refusal.ok() ? "the memory limit leaves no room for them; raise "
                         "memlimit"
                       : Explain(refusal)));
}

void TimerSampler::WarnOfClockEvents(const ClockEvents& events) {
  if (events.lacked_event() && !std::exchange(warned_of_events_, true)) {
    recorder_.Log(LogLevel::kWarning,
                  "some threads got no perf event, and are sampled on the "
                  "kernel's tick; raise RLIMIT_NOFILE (ulimit -n), unless the "
                  "process has given up its right to them");
  }
  if (events.lacked_ring() && !std::exchange(warned_of_rings_, true)) {
    recorder_.Log(LogLevel::kWarning,
                  "some threads' samples have no kernel frames; raise memlimit "
                  "and RLIMIT_MEMLOCK (ulimit -l)");
  }
}

SamplerStatistics TimerSampler::statistics() const {
  const CpuSamplerStatistics cpu = counts();
  return {cpu.samples,
          absl::StrCat(cpu.samples, " CPU samples, ", cpu.failed_samples,
                       " incomplete, ", cpu.lost_samples, " lost")};
}

}  // namespace jfrw::internal
