#include "samplers/cpu/early_timer.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "absl/hash/hash.h"
#include "base/status.h"
#include "clocks/posix_clock.h"
#include "clocks/thread_cpu_clock.h"
#include "samplers/core/context.h"

namespace jfrw::internal {

absl::StatusOr<std::unique_ptr<EarlyTimer>> EarlyTimer::Start(Options options) {
  // Pages that no stack reaches cost nothing.
  constexpr size_t kDeepestStacks = 16;
  JFRW_ASSIGN_OR_RETURN(
      Mapping frames,
      Mapping::Anonymous(kDeepestStacks * (options.max_stack_depth + 1) *
                         sizeof(Frame)));
  std::unique_ptr<EarlyTimer> timer(
      new EarlyTimer(std::move(options), std::move(frames)));
  JFRW_RETURN_IF_ERROR(timer->Arm());
  return timer;
}

EarlyTimer::EarlyTimer(Options options, Mapping frames)
    : options_(std::move(options)),
      frames_(std::move(frames)),
      process_cpu_at_start_(ReadNanos(CLOCK_PROCESS_CPUTIME_ID)),
      tick_(KernelTickNanos()),
      random_(absl::HashOf(ReadNanos(CLOCK_REALTIME), getpid())),
      grid_(options_.sampler.interval.count(), tick_, random_),
      progress_{.claimed = grid_.Due(0)},
      room_(frames_.As<Frame>(), frames_.size() / sizeof(Frame)) {}

absl::Status EarlyTimer::Arm() {
  const clockid_t clock = ThreadCpuClock::OfKernelThread(thread()).id();
  JFRW_RETURN_IF_ERROR(
      timer_.Create(clock, thread(), options_.sampler.signal, *this).status());
  progress_.origin = ReadNanos(clock);
  armed_.store(true, std::memory_order_release);
  return timer_.Start(std::max<int64_t>(grid_.Expiry(0), 1),
                      options_.sampler.interval.count());
}

void EarlyTimer::Stop() { timer_.Close(); }

bool EarlyTimer::NeedsRecording() const {
  return has_expired_.load() ||
         ReadNanos(CLOCK_PROCESS_CPUTIME_ID) - process_cpu_at_start_ >
             options_.sampler.interval.count() + 3 * tick_;
}

void EarlyTimer::OnSignal(Expiries /*expiries*/,
                          const ucontext_t& context) noexcept {
  if (!armed_.load(std::memory_order_acquire)) return;
  const int64_t interval = options_.sampler.interval.count();
  const int64_t used = ReadNanos(CLOCK_THREAD_CPUTIME_ID) - progress_.origin;
  int64_t count = std::max<int64_t>(grid_.Due(used) - progress_.claimed, 0);
  progress_.claimed += count;
  if (!progress_.expiries_before_start) {
    progress_.expiries_before_start = grid_.ExpiriesBeforeStart(used);
    count += *progress_.expiries_before_start;
  }
  timer_.RestartAt(progress_.origin + grid_.Expiry(progress_.claimed),
                   interval);
  if (count == 0) return;

  const bool is_late = IsAtUnmask(context, options_.sampler.signal) ||
                       (count - 1) * interval > ThreadTimer::kMaxDelay;
  if (is_late || !Hold(context, static_cast<uint16_t>(count))) lost_ += count;
  has_expired_.store(true);
  options_.on_expiry();
}

bool EarlyTimer::Hold(const ucontext_t& context, uint16_t count) noexcept {
  const size_t most = options_.max_stack_depth + 1;
  if (held_ == samples_.size() || room_.size() < most) return false;
  const WalkResult walk =
      options_.sampler.walker->Walk(context, room_.first(most));
  const size_t depth = std::min(walk.depth, most);
  samples_[held_++] = {options_.clock.Now(), room_.first(depth), walk, count};
  room_ = room_.subspan(depth);
  return true;
}

}  // namespace jfrw::internal
