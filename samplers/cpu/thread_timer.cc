#include "samplers/cpu/thread_timer.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "base/status.h"
#include "base/thread.h"
#include "clocks/posix_clock.h"
#include "samplers/core/context.h"

namespace jfrw::internal {

int64_t KernelTickNanos() {
  timespec resolution{};
  clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
  return ToNanos(resolution);
}

ThreadTimer::ThreadTimer(KernelThread& thread, SampleWriter& samples,
                         const TimerSettings& settings, uint64_t random,
                         ClockEvents* events)
    : thread_(thread),
      samples_(samples),
      settings_(settings),
      grid_(events ? ExpiryGrid::Unshifted(settings.interval)
                   : ExpiryGrid(settings.interval, settings.tick, random)),
      event_(events ? std::make_unique<ClockEvent>(*events) : nullptr),
      // A timer's head start stands for the time since the last tick. An event
      // has none, so its last part of an interval is rounded at random.
      last_grace_(events ? -static_cast<int64_t>(random % settings.interval)
                         : 3 * settings.tick),
      claimed_(grid_.Due(0)),
      on_grid_(grid_.Expiry(0) > 0) {}

void ThreadTimer::Resume(const TimerProgress& earlier) {
  is_resumed_ = true;
  origin_ = earlier.origin;
  claimed_.store(earlier.claimed);
  expiries_before_start_.store(earlier.expiries_before_start.value_or(0));
  is_first_signal_ = !earlier.expiries_before_start;
  on_grid_ = false;
}

absl::Status ThreadTimer::Arm() {
  JFRW_ASSIGN_OR_RETURN(
      const sigval cookie,
      timer_.Create(clock().id(), thread_.id(), settings_.signal, *this));
  const auto now = clock().Read();
  if (!now) return ThreadHasExited();
  if (!is_resumed_) origin_ = now->count();
  const bool starts_on_grid = on_grid_;
  armed_.store(true, std::memory_order_release);
  if (event_) {
    constexpr int64_t kNever = int64_t{INT32_MAX} * kNanosPerSecond;
    JFRW_RETURN_IF_ERROR(timer_.Start(kNever, kNever));
    return event_->Start(thread_.id(), settings_.signal, cookie);
  }
  // An expiry in the past would fire now and not on a tick. So fire on the
  // first tick, and rearm for the next ExpiryGrid point there. IsAlive() needs
  // a period either way, and the period repeats a first signal that was
  // skipped.
  return starts_on_grid ? timer_.Start(grid_.Expiry(0), settings_.interval)
                        : timer_.Start(1, kMaxDelay);
}

int64_t ThreadTimer::Claim(int64_t due) noexcept {
  int64_t claimed = claimed_.load();
  while (claimed < due && !claimed_.compare_exchange_weak(claimed, due)) {
  }
  return std::max<int64_t>(due - claimed, 0);
}

std::optional<int64_t> ThreadTimer::ReportOverdueExpiries(bool is_last) {
  const auto now = clock().Read();
  if (!now) return std::nullopt;
  const int64_t used = now->count() - origin_;
  const int64_t grace = is_last ? last_grace_ : kMaxDelay;
  if (const int64_t missed = Claim(grid_.Due(used - grace)); missed > 0) {
    const OwnedThread thread = thread_.Identity();
    // Our threads that hold descriptors block the signal on purpose. All of
    // ours block an event's, and their time is then reported.
    if (event_ || !thread.get().name.starts_with("jfrw-"))
      samples_.ReportLost(thread.get(), missed);
  }
  if (!is_recorded_.exchange(true, std::memory_order_relaxed))
    samples_.WriteThreadEvent(thread_.Identity().get());
  return used;
}

int64_t ThreadTimer::AccountedCpu() const {
  return (claimed_.load() - grid_.Due(0) + expiries_before_start_.load()) *
         settings_.interval;
}

template <typename Sample>
void ThreadTimer::Write(int64_t count, int64_t skipped, bool is_late,
                        const ucontext_t& context, Sample sample) noexcept {
  if (count + skipped == 0) return;
  if (is_late || IsAtUnmask(context, settings_.signal) ||
      (count - 1) * settings_.interval > kMaxDelay) {
    skipped += std::exchange(count, 0);
  }
  thread_.WithIdentity(context, [&](const Thread& thread) {
    if (skipped > 0) samples_.ReportLost(thread, skipped);
    if (count == 0) return;
    sample(thread);
    // A virtual thread's sample does not name its carrier.
    if (!thread.is_virtual) is_recorded_.store(true, std::memory_order_relaxed);
  });
}

void ThreadTimer::OnSignal(Expiries expiries,
                           const ucontext_t& context) noexcept {
  if (!armed_.load(std::memory_order_acquire)) return;
  if (event_) return OnClockEvent(*event_, expiries.skipped > 0, context);
  int64_t count = 0;
  int64_t skipped = 0;
  bool is_late = expiries.overruns * settings_.interval > kMaxDelay;
  if (on_grid_) {
    delivered_ += expiries.skipped;
    skipped = Claim(delivered_);
    delivered_ += int64_t{1} + expiries.overruns;
  } else {
    is_late = expiries.overruns > 0 || expiries.skipped > 0;
    const int64_t used = ReadNanos(CLOCK_THREAD_CPUTIME_ID) - origin_;
    delivered_ = grid_.Due(used);
    if (is_first_signal_) {
      count = grid_.ExpiriesBeforeStart(used);
      expiries_before_start_.store(count);
    }
    timer_.RestartAt(origin_ + grid_.Expiry(delivered_), settings_.interval);
    on_grid_ = true;
  }
  count += Claim(delivered_);
  Write(count, skipped, is_late, context, [&](const Thread& thread) {
    samples_.Sample(thread, context, static_cast<uint16_t>(count));
  });
}

// perf's clock drifts from the thread's, which alone counts. Samples may get
// one interval ahead of it or behind it, so that jitter changes none.
void ThreadTimer::OnClockEvent(ClockEvent& event, bool is_late,
                               const ucontext_t& context) noexcept {
  if (CurrentThreadId() != thread_.id()) return;  // See RouteDescriptor().
  KernelChains chains = event.TakeChains();
  const int64_t start = ReadNanos(CLOCK_THREAD_CPUTIME_ID);
  if (event.IsTooSoon(start)) return;
  const int64_t due = grid_.Due(start - origin_);
  // The signals of several expiries in one system call merge.
  const auto signals = static_cast<int64_t>(std::max<size_t>(chains.left(), 1));
  int64_t count = Claim(std::min(claimed_.load() + signals, due + 1));
  int64_t unsignalled = Claim(due);
  if (event.samples_kernel_time() || event.has_passed_over())
    count += std::exchange(unsignalled, 0);
  Write(count, unsignalled, is_late, context, [&](const Thread& thread) {
    samples_.Sample(thread, context, static_cast<uint16_t>(count), chains);
  });
  event.NoteSample(start, ReadNanos(CLOCK_THREAD_CPUTIME_ID));
}

}  // namespace jfrw::internal
