#include "samplers/wall/handoffs.h"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

namespace jfrw::internal {

void Handoff::SetThread(const Thread& identity) noexcept {
  thread = identity;
  thread.name = {name.data(), identity.name.copy(name.data(), name.size())};
  thread.group = {group.data(),
                  identity.group.copy(group.data(), group.size())};
}

void Handoffs::Fill(pid_t thread,
                    absl::FunctionRef<void(Handoff&)> fill) noexcept {
  for (Entry& entry : entries_) {
    pid_t offered = thread;
    if (entry.state.load() != thread ||
        !entry.state.compare_exchange_strong(offered, kFilling))
      continue;
    fill(entry.handoff);
    return entry.state.store(kFilled);
  }
}

void Handoffs::Offer(pid_t thread) {
  ++offered_;
  for (Entry& entry : entries_) {
    if (entry.state.load() != kFree) continue;
    entry.thread = thread;
    return entry.state.store(thread);
  }
}

void Handoffs::Collect(absl::FunctionRef<void(pid_t, Handoff&)> take) {
  if (std::exchange(offered_, 0) == 0) return;
  const auto is_due = [](const Entry& entry) {
    const pid_t state = entry.state.load();
    return entry.thread != 0 && state != kFilled;
  };
  for (int tries = 0; tries < 4; ++tries) {
    const bool were_all_filled = std::ranges::none_of(entries_, is_due);
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    if (were_all_filled) break;
  }
  for (Entry& entry : entries_) {
    const pid_t thread = std::exchange(entry.thread, 0);
    pid_t state = thread;
    if (entry.state.compare_exchange_strong(state, kFree) || state != kFilled)
      continue;
    if (thread != 0) take(thread, entry.handoff);
    entry.handoff.stack = {};
    entry.state.store(kFree);
  }
}

}  // namespace jfrw::internal
