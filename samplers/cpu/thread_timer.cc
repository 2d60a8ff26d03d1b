#include "samplers/cpu/thread_timer.h"

#include <algorithm>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/descriptor.h"
#include "base/status.h"
#include "base/thread.h"
#include "clocks/posix_clock.h"
#include "recorder/current_thread.h"
#include "samplers/cpu/context_x86_64.h"

namespace jfrw::internal {
namespace {

absl::Status Exited() { return {absl::StatusCode::kNotFound, ""}; }

}  // namespace

ThreadTimer::ThreadTimer(pid_t id, SampleWriter& samples,
                         const TimerSettings& settings, uint64_t random)
    : id_(id),
      clock_(ThreadCpuClock::OfKernelThread(id)),
      samples_(samples),
      settings_(settings),
      grid_(settings.interval, settings.tick, random),
      claimed_(grid_.Due(0)),
      on_grid_(grid_.Expiry(0) > 0) {}

ThreadTimer::~ThreadTimer() {
  route_.Close();  // First, since the handler may set the timer.
  if (timer_) timer_delete(*timer_);
  delete identity_.load();
}

absl::Status ThreadTimer::Arm() {
  sigevent event{};
  JFRW_ASSIGN_OR_RETURN(event.sigev_value, route_.Open(*this));
  event.sigev_signo = settings_.signal;
  event.sigev_notify = SIGEV_THREAD_ID;
  event._sigev_un._tid = id_;
  timer_t timer{};
  if (timer_create(clock_.id(), &event, &timer) != 0) {
    if (errno == EINVAL && !ThreadExists(id_)) return Exited();
    if (errno != EAGAIN) return SystemError("cannot create a timer");
    return absl::ResourceExhaustedError(
        "the limit on timers is reached; raise RLIMIT_SIGPENDING (ulimit -i)");
  }
  timer_ = timer;
  const auto now = clock_.Read();
  if (!now) return Exited();
  origin_ = now->count();
  // An expiry in the past would fire now and not on a tick. So fire on the
  // first tick, and join the grid there. IsAlive() needs a period either way.
  const itimerspec when = on_grid_ ? itimerspec{ToTimespec(settings_.interval),
                                                ToTimespec(grid_.Expiry(0))}
                                   : itimerspec{{INT32_MAX, 0}, {0, 1}};
  armed_.store(true, std::memory_order_release);
  if (timer_settime(timer, 0, &when, nullptr) == 0) return absl::OkStatus();
  return errno == ESRCH ? Exited() : SystemError("cannot set a timer");
}

bool ThreadTimer::IsAlive() const {
  itimerspec state{};
  // Before Linux 5.7, a dead thread's timer keeps its time.
  return timer_ && timer_gettime(*timer_, &state) == 0 &&
         ToNanos(state.it_value) != 0 && ThreadExists(id_);
}

void ThreadTimer::SetIdentity(const Thread& thread) {
  const std::unique_ptr<const OwnedThread> old(
      identity_.exchange(new OwnedThread(thread)));
  if (old != nullptr) route_.AwaitReceiver();
}

OwnedThread ThreadTimer::Identity() const {
  if (const OwnedThread* const named = identity_.load()) return *named;
  const std::string name =
      ReadFileStart(absl::StrCat("/proc/self/task/", id_, "/comm"), 64)
          .value_or("");
  return OwnedThread(
      {.name = absl::StripTrailingAsciiWhitespace(name), .os_id = id_});
}

int64_t ThreadTimer::Claim(int64_t due) noexcept {
  int64_t claimed = claimed_.load();
  while (claimed < due && !claimed_.compare_exchange_weak(claimed, due)) {
  }
  return std::max<int64_t>(due - claimed, 0);
}

std::optional<int64_t> ThreadTimer::Settle(int64_t grace) {
  const auto now = clock_.Read();
  if (!now) return std::nullopt;
  const int64_t used = now->count() - origin_;
  if (const int64_t missed = Claim(grid_.Due(used - grace)); missed > 0) {
    samples_.Lose(Identity().get(), missed);
  }
  return used;
}

int64_t ThreadTimer::AccountedCpu() const {
  return (claimed_.load() - grid_.Due(0) + head_start_.load()) *
         settings_.interval;
}

// Asking is a system call, so a name that has stood for long is checked seldom.
std::string_view ThreadTimer::KernelName() noexcept {
  ++name_age_;
  if (name_age_ < 64 || name_age_ % 8 == 0) {
    const KernelThreadName before = name_;
    name_.ReadCurrent();
    if (name_.view() != before.view()) name_age_ = 0;
  }
  return name_.view();
}

void ThreadTimer::OnSignal(int overruns, const ucontext_t& context) noexcept {
  if (!armed_.load(std::memory_order_acquire) || !timer_) return;
  int64_t count = 0;
  if (on_grid_) {
    delivered_ += int64_t{1} + overruns;
  } else {
    const int64_t used = ReadNanos(CLOCK_THREAD_CPUTIME_ID) - origin_;
    delivered_ = grid_.Due(used);
    count = grid_.HeadStart(used);
    head_start_.store(count);
    const itimerspec when{ToTimespec(settings_.interval),
                          ToTimespec(origin_ + grid_.Expiry(delivered_))};
    timer_settime(*timer_, TIMER_ABSTIME, &when, nullptr);
    on_grid_ = true;
  }
  count += Claim(delivered_);
  if (count == 0) return;

  Thread thread;
  if (const Thread* const current = CurrentThread()) {
    thread = *current;
  } else if (const OwnedThread* const named = identity_.load()) {
    thread = named->get();
  } else {
    thread.name = KernelName();
  }
  if (thread.os_id == 0 && !thread.is_virtual) thread.os_id = id_;

  if (IsAtUnmask(context) || overruns * settings_.interval > kMaxDelay ||
      (count - 1) * settings_.interval > kMaxDelay) {
    samples_.Lose(thread, count);
  } else {
    samples_.Sample(thread, context, static_cast<uint16_t>(count));
  }
}

}  // namespace jfrw::internal
