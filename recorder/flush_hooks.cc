#include "recorder/flush_hooks.h"

#include <algorithm>
#include <utility>

#include "base/status.h"

namespace jfrw::internal {

Subscription FlushHooks::Add(std::function<void(FlushReason)> hook,
                             std::function<bool()> needs_period) {
  const std::lock_guard lock(mutex_);
  hooks_.emplace(++last_id_, Hook{std::move(hook), std::move(needs_period)});
  return Subscribe(shared_from_this(), last_id_);
}

void FlushHooks::Remove(uint64_t id) noexcept {
  if (!process_.IsCurrent()) return;
  const std::lock_guard lock(mutex_);
  hooks_.erase(id);
}

bool FlushHooks::empty() {
  const std::lock_guard lock(mutex_);
  return hooks_.empty();
}

bool FlushHooks::NeedPeriod() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  return !lock || std::ranges::any_of(hooks_, [](const auto& entry) {
    return entry.second.needs_period();
  });
}

void FlushHooks::Call(FlushReason reason) noexcept {
  const std::lock_guard lock(mutex_);
  CallLocked(reason);
}

void FlushHooks::TryCall(FlushReason reason) noexcept {
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock)
    CallLocked(reason);
}

void FlushHooks::CallLocked(FlushReason reason) noexcept {
  for (const auto& entry : hooks_) NoThrow([&] { entry.second.call(reason); });
}

}  // namespace jfrw::internal
