#include "recorder/periodic_hooks.h"

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "base/status.h"

namespace jfrw::internal {

Subscription PeriodicHooks::Add(const DeclaredEvent& event,
                                std::function<void()> callback) {
  const std::lock_guard lock(mutex_);
  hooks_.emplace(++last_id_,
                 std::make_shared<Hook>(event, std::move(callback)));
  return Subscribe(shared_from_this(), last_id_);
}

void PeriodicHooks::Remove(uint64_t id) noexcept {
  if (!process_.IsCurrent()) return;
  std::unique_lock lock(mutex_);
  const auto hook = hooks_.extract(id);
  lock.unlock();
  if (!hook) return;
  const std::lock_guard call(hook.mapped()->mutex);
  hook.mapped()->removed = true;
}

bool PeriodicHooks::FollowChunks() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(hooks_, [](const auto& entry) {
    return entry.second->event.period.load() < kNoPeriod;
  });
}

void PeriodicHooks::CallIf(absl::FunctionRef<bool(Hook&, Period)> is_due) {
  std::vector<std::shared_ptr<Hook>> hooks;
  {
    const std::lock_guard lock(mutex_);
    hooks.reserve(hooks_.size());
    for (const auto& [id, hook] : hooks_) hooks.push_back(hook);
  }
  for (const std::shared_ptr<Hook>& hook : hooks) {
    const std::lock_guard call(hook->mutex);
    const DeclaredEvent& event = hook->event;
    if (!hook->removed && event.gate.enabled.load() &&
        is_due(*hook, event.period.load()))
      NoThrow(hook->callback);
  }
}

SteadyClock::time_point PeriodicHooks::CallDue(SteadyClock::time_point now) {
  constexpr std::chrono::years kNever(100);
  auto next = SteadyClock::time_point::max();
  CallIf([&](Hook& hook, Period period) {
    if (period <= kNoPeriod || period > kNever) return false;
    // Keeps the cadence, and leaves out the calls that were missed.
    const auto periods = (now - hook.last_due) / period;
    if (periods > 0) hook.last_due += periods * period;
    next = std::min(next, hook.last_due + period);
    return periods > 0;
  });
  return next;
}

void PeriodicHooks::CallAtChunkStart(uint32_t chunk) {
  CallIf([&](Hook& hook, Period period) {
    return (period == kBeginChunk || period == kEveryChunk) &&
           std::exchange(hook.last_chunk, chunk) != chunk;
  });
}

void PeriodicHooks::CallAtChunkEnd() {
  CallIf([](Hook&, Period period) {
    return period == kEndChunk || period == kEveryChunk;
  });
}

}  // namespace jfrw::internal
