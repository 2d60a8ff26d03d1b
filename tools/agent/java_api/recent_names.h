#ifndef JFRW_TOOLS_AGENT_JAVA_API_RECENT_NAMES_H_
#define JFRW_TOOLS_AGENT_JAVA_API_RECENT_NAMES_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/fence.h"
#include "recorder/trace_context.h"

namespace jfrw::agent {

// The latest span names, in fixed memory, so that Java can pass a number in
// place of one. Each slot is a sequence lock. Thread-safe, and never waits.
class RecentNames {
 public:
  // Returns a ticket, which is higher than earlier ones. `name` has at most
  // kMaxSpanNameBytes.
  int64_t Add(std::string_view name) noexcept {
    const int64_t ticket = ++last_ticket_;
    Slot& slot = SlotOf(ticket);
    // If another thread is writing there, the ticket is void from the start.
    if (slot.ticket.exchange(kWriting) == kWriting) return ticket;
    internal::ReleaseFence();
    slot.size = name.size();
    std::memcpy(slot.bytes, name.data(), name.size());
    slot.ticket.store(ticket, std::memory_order_release);
    return ticket;
  }

  // False if the name has been replaced. If that happened during the call,
  // `use` has had a wrong one.
  template <typename Use>
  bool Lend(int64_t ticket, Use use) noexcept {
    const Slot& slot = SlotOf(ticket);
    if (slot.ticket.load(std::memory_order_acquire) != ticket) return false;
    use(std::string_view(slot.bytes, slot.size));
    internal::AcquireFence();
    return slot.ticket.load(std::memory_order_relaxed) == ticket;
  }

 private:
  static constexpr int64_t kWriting = -1;
  static constexpr size_t kSlots = 2048;

  struct Slot {
    std::atomic<int64_t> ticket{0};
    uint8_t size = 0;
    char bytes[kMaxSpanNameBytes] = {};
  };

  Slot& SlotOf(int64_t ticket) {
    return slots_[static_cast<uint64_t>(ticket) % kSlots];
  }

  alignas(64) std::atomic<int64_t> last_ticket_{0};
  alignas(64) Slot slots_[kSlots];
};

}  // namespace jfrw::agent

#endif  // JFRW_TOOLS_AGENT_JAVA_API_RECENT_NAMES_H_
