#include "samplers/cpu/thread_timer.h"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <string>
#include <utility>

#include "base/status.h"
#include "base/thread.h"
#include "clocks/posix_clock.h"
#include "samplers/core/context.h"

namespace jfrw::internal {
namespace {

absl::Status Exited() { return {absl::StatusCode::kNotFound, ""}; }

}  // namespace

int64_t KernelTickNanos() {
  timespec resolution{};
  clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
  return ToNanos(resolution);
}

absl::StatusOr<timer_t> CreateCpuTimer(pid_t thread, int signal,
                                       sigval cookie) {
  sigevent event{};
  event.sigev_value = cookie;
  event.sigev_signo = signal;
  event.sigev_notify = SIGEV_THREAD_ID;
  // The kernel's next field, which each C library names differently.
  std::memcpy(reinterpret_cast<char*>(&event) +
                  offsetof(sigevent, sigev_notify) + sizeof event.sigev_notify,
              &thread, sizeof thread);
  timer_t timer{};
  const clockid_t clock = ThreadCpuClock::OfKernelThread(thread).id();
  if (timer_create(clock, &event, &timer) == 0) return timer;
  if (errno == EINVAL && !ThreadExists(thread)) return Exited();
  if (errno != EAGAIN) return SystemError("cannot create a timer");
  return absl::ResourceExhaustedError(
      "the limit on timers is reached; raise RLIMIT_SIGPENDING (ulimit -i)");
}

ThreadTimer::ThreadTimer(KernelThread& thread, SampleWriter& samples,
                         const TimerSettings& settings, uint64_t random)
    : thread_(thread),
      samples_(samples),
      settings_(settings),
      grid_(settings.interval, settings.tick, random),
      claimed_(grid_.Due(0)),
      on_grid_(grid_.Expiry(0) > 0) {}

ThreadTimer::~ThreadTimer() {
  route_.Close();  // First, since the handler may set the timer.
  if (timer_) timer_delete(*timer_);
}

void ThreadTimer::Resume(const TimerProgress& earlier) {
  is_resumed_ = true;
  origin_ = earlier.origin;
  claimed_.store(earlier.claimed);
  expiries_before_start_.store(earlier.expiries_before_start.value_or(0));
  is_first_signal_ = !earlier.expiries_before_start;
  on_grid_ = false;
}

absl::Status ThreadTimer::Arm() {
  JFRW_ASSIGN_OR_RETURN(const sigval cookie, route_.Open(*this));
  JFRW_ASSIGN_OR_RETURN(const timer_t timer,
                        CreateCpuTimer(thread_.id(), settings_.signal, cookie));
  timer_ = timer;
  const auto now = clock().Read();
  if (!now) return Exited();
  if (!is_resumed_) origin_ = now->count();
  // An expiry in the past would fire now and not on a tick. So fire on the
  // first tick, and rearm for the next ExpiryGrid point there. IsAlive() needs
  // a period either way, and the period repeats a first signal that was
  // skipped.
  const itimerspec when = on_grid_ ? itimerspec{ToTimespec(settings_.interval),
                                                ToTimespec(grid_.Expiry(0))}
                                   : itimerspec{ToTimespec(kMaxDelay), {0, 1}};
  armed_.store(true, std::memory_order_release);
  if (timer_settime(timer, 0, &when, nullptr) == 0) return absl::OkStatus();
  return errno == ESRCH ? Exited() : SystemError("cannot set a timer");
}

bool ThreadTimer::IsAlive() const {
  itimerspec state{};
  return timer_ && timer_gettime(*timer_, &state) == 0 &&
         ToNanos(state.it_value) != 0;
}

int64_t ThreadTimer::Claim(int64_t due) noexcept {
  int64_t claimed = claimed_.load();
  while (claimed < due && !claimed_.compare_exchange_weak(claimed, due)) {
  }
  return std::max<int64_t>(due - claimed, 0);
}

std::optional<int64_t> ThreadTimer::ReportOverdueExpiries(int64_t grace) {
  const auto now = clock().Read();
  if (!now) return std::nullopt;
  const int64_t used = now->count() - origin_;
  if (const int64_t missed = Claim(grid_.Due(used - grace)); missed > 0) {
    const OwnedThread thread = thread_.Identity();
    // Our threads that hold descriptors block the signal on purpose.
    if (!thread.get().name.starts_with("jfrw-"))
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

void ThreadTimer::OnSignal(Expiries expiries,
                           const ucontext_t& context) noexcept {
  if (!armed_.load(std::memory_order_acquire) || !timer_) return;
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
    const itimerspec when{ToTimespec(settings_.interval),
                          ToTimespec(origin_ + grid_.Expiry(delivered_))};
    timer_settime(*timer_, TIMER_ABSTIME, &when, nullptr);
    on_grid_ = true;
  }
  count += Claim(delivered_);
  if (count + skipped == 0) return;

  if (is_late || IsAtUnmask(context, settings_.signal) ||
      (count - 1) * settings_.interval > kMaxDelay) {
    skipped += std::exchange(count, 0);
  }
  thread_.WithIdentity(context, [&](const Thread& thread) {
    if (skipped > 0) samples_.ReportLost(thread, skipped);
    if (count == 0) return;
    samples_.Sample(thread, context, static_cast<uint16_t>(count));
    // A virtual thread's sample does not name its carrier.
    if (!thread.is_virtual) is_recorded_.store(true, std::memory_order_relaxed);
  });
}

}  // namespace jfrw::internal
