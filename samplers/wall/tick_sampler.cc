#include "samplers/wall/tick_sampler.h"

#include <algorithm>
#include <chrono>
#include <random>
#include <string>
#include <thread>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "clocks/posix_clock.h"
#include "clocks/thread_cpu_clock.h"
#include "samplers/core/alternate_stacks.h"
#include "samplers/core/pacing.h"

namespace jfrw::internal {
namespace {

using std::chrono::nanoseconds;
using namespace std::chrono_literals;

// How long samples may stay unwritten, and so what a kill loses of a wait. A
// crowd of idle threads writes some 30 events a second, up to 2,000 threads.
nanoseconds LongestRun(size_t threads) {
  return std::clamp<nanoseconds>(threads * 30ms, 10s, 60s);
}

// A tracer takes a span that has ended off a thread that sleeps on.
bool HasLostSpan(pid_t thread, uint64_t span) {
  return span != 0 && TraceContextOf(thread).span_id() != span;
}

}  // namespace

size_t TickSampler::PlannedMemory(size_t memory_limit) {
  return FloorForThreads(memory_limit, kBytesPerThread) +
         StackBuffers::PlannedMemory(memory_limit);
}

absl::StatusOr<std::unique_ptr<TickSampler>> TickSampler::Start(
    Recorder& recorder, ThreadRegistry& threads,
    const WallSamplerOptions& options) {
  std::unique_ptr<TickSampler> sampler(
      new TickSampler(recorder, threads, options));
  JFRW_RETURN_IF_ERROR(sampler->Prepare());
  return sampler;
}

TickSampler::TickSampler(Recorder& recorder, ThreadRegistry& threads,
                         const WallSamplerOptions& options)
    : threads_(threads),
      samples_(std::make_shared<WallSamples>(recorder, options.interval)),
      tools_{recorder,
             *samples_,
             options.walker,
             options.signal,
             {recorder.memory(), "another thread's wall-clock samples",
              // The rest of the plan is open to all, since few need it.
              FloorForThreads(recorder.memory_limit(), kBytesPerThread) / 8},
             StackBuffers(recorder)} {}

absl::Status TickSampler::Prepare() {
  JFRW_RETURN_IF_ERROR(samples_->Prepare());
  JFRW_RETURN_IF_ERROR(tools_.buffers.Prepare());
  JFRW_ASSIGN_OR_RETURN(thread_, DescriptorThread::Start("jfrw-wall"));
  BlockInAlternateStackHandlers(tools_.signal);
  JFRW_RETURN_IF_ERROR(threads_.Observe(*this));
  JFRW_ASSIGN_OR_RETURN(
      on_flush_, tools_.recorder.OnFlush([this](FlushReason reason) {
        if (reason == FlushReason::kDump || reason == FlushReason::kFlush)
          WriteAll();
      }));
  thread_->SetBackgroundWork([this] { NoThrow([this] { Run(); }); });
  thread_->Request();
  return absl::OkStatus();
}

void TickSampler::Stop() noexcept {
  if (stopping_.exchange(true)) return;
  if (unmounted_ != nullptr) unmounted_->Stop();
  on_flush_ = {};
  wakeup_.Notify();
  thread_.reset();
  NoThrow([&] { WriteAll(); });
  NoThrow([&] { threads_.Unobserve(*this); });
  NoThrow([&] { LogWarnings(); });
}

int64_t TickSampler::IntervalsElapsed() const {
  return (SteadyClock::now() - origin_) / samples_->interval();
}

// With those of a pass that is very late.
int64_t TickSampler::TicksDue() const {
  return std::max(ticks_begun_.load(), IntervalsElapsed() - 1);
}

Tick TickSampler::LastPass() const {
  const std::lock_guard lock(mutex_);
  return last_pass_;
}

SampledThread* TickSampler::Find(pid_t id) {
  const auto entry = entries_.find(id);
  return entry == entries_.end() ? nullptr : &entry->second.sampled;
}

void TickSampler::OnAdded(KernelThread& thread) {
  if (!tools_.account.TryReserve(kBytesPerThread)) {
    ++refused_;
    return;
  }
  const int64_t counted = TicksDue();
  const Watch watch{
      .id = thread.id(),
      .serial = ++last_serial_ & INT32_MAX,
      .was_found_late = counted > 0 && thread.id() != CurrentThreadId() &&
                        std::ranges::count(lately_left_, thread.id()) == 0};
  entries_.try_emplace(thread.id(), thread, tools_, counted, +watch.serial);
  const std::lock_guard lock(mutex_);
  added_.push_back(watch);
}

void TickSampler::OnLeaving(KernelThread& thread) {
  lately_left_[left_count_++ % lately_left_.size()] = thread.id();
  if (SampledThread* const sampled = Find(thread.id())) {
    sampled->ExtendWait(LastPass());
    sampled->WriteBeforeLeaving(TicksDue());
  }
}

void TickSampler::OnRemoved(KernelThread& thread) {
  const auto entry = entries_.find(thread.id());
  if (entry == entries_.end()) {
    --refused_;
    return;
  }
  SampledThread& sampled = entry->second.sampled;
  sampled.ExtendWait(LastPass());
  sampled.Write();
  const uint32_t serial = entry->second.serial;
  entries_.erase(entry);
  tools_.account.Release(kBytesPerThread);
  // With a long interval, brief threads would pile up here.
  const std::lock_guard lock(mutex_);
  const auto newest_first = std::ranges::find(
      added_.rbegin(), added_.rend(), serial,
      [](const Watch& watch) -> uint32_t { return watch.serial; });
  if (newest_first != added_.rend()) added_.erase(newest_first.base() - 1);
}

void TickSampler::Run() {
  own_id_ = CurrentThreadId();
  const TaskFiles files;
  const nanoseconds interval = samples_->interval();
  std::minstd_rand random(ReadNanos(CLOCK_REALTIME));
  std::uniform_int_distribution<int64_t> offset(0, interval.count() - 1);
  for (int64_t done = 0;;) {
    const auto due = origin_ + done * interval + nanoseconds(offset(random));
    while (!stopping_.load() && SteadyClock::now() < due)
      wakeup_.WaitUntil(due);
    if (stopping_.load()) return;
    const Tick tick{std::max(done + 1, IntervalsElapsed()),
                    tools_.recorder.clock().Now()};
    ticks_begun_.store(tick.number);
    // The ticks of a pass that runs out of memory go to the next.
    NoThrow([&] { Pass(tick, files); });
    samples_->ReportLost((tick.number - done) *
                         static_cast<int64_t>(refused_ + threads_.refused()));
    done = tick.number;
  }
}

void TickSampler::Pass(Tick tick, const TaskFiles& files) {
  {
    const std::lock_guard lock(mutex_);
    // The newest first, since they are the likeliest to exit.
    watches_.insert(watches_.begin(), added_.rbegin(), added_.rend());
    added_ = std::vector<Watch>();
  }
  tools_.signal_is_ours.store(IsSignalOurs(tools_.signal));
  longest_run_ = LongestRun(watches_.size()) / samples_->interval();
  // More at once could fill the buffers.
  size_t writes_left = 1024;
  size_t uncollected = 0;
  for (size_t i = 0; i < watches_.size(); ++i) {
    Watch& watch = watches_[i];
    const auto clock = ThreadCpuClock::OfKernelThread(watch.id).Read();
    const auto cpu = clock ? std::optional(clock->count()) : std::nullopt;
    if (cpu == watch.waiting_cpu &&
        !HasLostSpan(watch.id, watch.waiting_span)) {
      if (tick.number - watch.unwritten_since < longest_run_ ||
          writes_left == 0)
        continue;
      --writes_left;
    }
    if (!Visit(watch, tick, cpu, files)) watch.id = 0;
    if (tools_.handoffs.is_full()) {
      CollectHandoffs(std::span(watches_).first(i + 1).subspan(uncollected),
                      files);
      uncollected = i + 1;
    }
  }
  CollectHandoffs(std::span(watches_).subspan(uncollected), files);
  std::erase_if(watches_, [](const Watch& watch) { return watch.id == 0; });
  const std::lock_guard lock(mutex_);
  last_pass_ = tick;
}

bool TickSampler::Visit(Watch& watch, Tick tick, std::optional<int64_t> cpu,
                        const TaskFiles& files) {
  bool is_current = false;
  threads_.Visit(watch.id, [&](KernelThread& /*thread*/) {
    const auto entry = entries_.find(watch.id);
    if (entry == entries_.end() || entry->second.serial != watch.serial)
      return true;
    if (!cpu) return false;
    is_current = true;
    SampledThread& sampled = entry->second.sampled;
    if (watch.was_found_late) CountFromBirth(watch.id, sampled, files);
    watch.was_found_late = false;
    if (watch.id == own_id_) {
      sampled.SampleSelf(tick, *cpu);
    } else if (*cpu == sampled.waiting_cpu() &&
               !HasLostSpan(watch.id, sampled.waiting_span())) {
      sampled.ExtendWait(tick);
      sampled.RefreshName(files, tick.number);
    } else {
      sampled.ExtendWait(LastPass());
      sampled.Sample(tick, *cpu, files);
    }
    if (tick.number - sampled.unwritten_since() >= longest_run_)
      sampled.Write();
    watch.waiting_cpu = sampled.waiting_cpu();
    watch.waiting_span = sampled.waiting_span();
    watch.unwritten_since = sampled.unwritten_since();
    return true;
  });
  return is_current;
}

// A thread that the memory limit kept out for longer has been counted as lost.
void TickSampler::CountFromBirth(pid_t id, SampledThread& sampled,
                                 const TaskFiles& files) {
  const std::optional<nanoseconds> age = files.AgeOf(id);
  if (!age || *age > 10s) return;
  const nanoseconds interval = samples_->interval();
  const int64_t birth =
      (SteadyClock::now() - *age - origin_ + interval / 2) / interval;
  sampled.CountFrom(std::clamp<int64_t>(birth, 0, sampled.counted()));
}

void TickSampler::CollectHandoffs(std::span<Watch> watches,
                                  const TaskFiles& files) {
  tools_.handoffs.Collect([&](pid_t id, Handoff& handoff) {
    const auto watch = std::ranges::find(watches, id, &Watch::id);
    if (watch == watches.end()) return;
    threads_.Visit(id, [&](KernelThread& /*thread*/) {
      if (SampledThread* const sampled = Find(id)) {
        sampled->Adopt(handoff, files);
        watch->waiting_cpu = sampled->waiting_cpu();
        watch->waiting_span = sampled->waiting_span();
      }
      return true;
    });
  });
}

void TickSampler::WriteAll() {
  size_t written = 0;
  for (const pid_t id : threads_.Ids()) {
    threads_.Visit(id, [&](KernelThread& /*thread*/) {
      if (SampledThread* const sampled = Find(id)) {
        sampled->ExtendWait(LastPass());
        sampled->Write();
      }
      return true;
    });
    LetWriterDrain(++written);
  }
}

void TickSampler::Poll(SteadyClock::time_point now) {
  LogWarnings();
  const uint64_t signals = samples_->statistics().signals;
  if (now >= next_handler_check_ &&
      std::exchange(signals_at_check_, signals) != signals) {
    next_handler_check_ =
        Paced(2000, [&] { BlockInAlternateStackHandlers(tools_.signal); });
  }
}

void TickSampler::LogWarnings() {
  if (!tools_.signal_is_ours.load() &&
      !std::exchange(warned_of_signal_, true)) {
    tools_.recorder.Log(
        LogLevel::kWarning,
        absl::StrCat("another handler has taken signal ", tools_.signal,
                     ", so the wall-clock samples of running threads have no "
                     "stack; choose another"));
  }
  if (refused_ + threads_.refused() > 0 &&
      !std::exchange(warned_of_refusal_, true)) {
    tools_.recorder.Log(
        LogLevel::kWarning,
        "the memory limit leaves no room for some threads, and their "
        "wall-clock samples are reported as lost; raise memlimit");
  }
}

SamplerStatistics TickSampler::statistics() const {
  const WallSamplerStatistics counts = samples_->statistics();
  const uint64_t total = counts.running_samples + counts.waiting_samples;
  std::string summary = absl::StrCat(
      total, " wall-clock samples, ", counts.failed_samples, " incomplete, ",
      counts.lost_samples, " lost, from ", counts.signals, " signals");
  if (unmounted_ != nullptr)
    absl::StrAppend(&summary, "; ", unmounted_->statistics().summary);
  return {total, summary};
}

}  // namespace jfrw::internal
