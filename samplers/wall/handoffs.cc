#include "samplers/wall/handoffs.h"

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
  const auto deadline =
      std::chrono::steady_clock::now() + std::chrono::milliseconds(10);
  for (bool is_last = false;;
       is_last = std::chrono::steady_clock::now() > deadline) {
    bool is_waiting = false;
    for (Entry& entry : entries_) {
      if (std::exchange(entry.was_filled, false) ||
          (is_last && entry.state.load() == kFilled)) {
        if (entry.thread != 0)
          take(std::exchange(entry.thread, 0), entry.handoff);
        entry.handoff.stack = {};
        entry.state.store(kFree);
      } else if (!is_last) {
        entry.was_filled = entry.state.load() == kFilled;
        is_waiting |= entry.was_filled || entry.thread != 0;
      } else {
        pid_t offered = std::exchange(entry.thread, 0);
        entry.state.compare_exchange_strong(offered, kFree);
      }
    }
    if (!is_waiting) return;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

}  // namespace jfrw::internal
