// The producer's entry points. The caller has checked that the gate is enabled.
#ifndef JFRW_RECORDER_BUFFERS_FAST_COMMIT_H_
#define JFRW_RECORDER_BUFFERS_FAST_COMMIT_H_

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "recorder/buffers/event_gate.h"
#include "recorder/buffers/producer_state.h"
#include "recorder/buffers/record.h"

namespace jfrw::internal {

// Any event.
bool Commit(EventGate& gate, const CommitOptions& options,
            const EventValues& values) noexcept;

// The slow path of CommitScalars().
bool CommitScalarsSlowly(EventGate& gate, EventTime time, size_t count,
                         void (*fill)(const void*, uint64_t*),
                         const void* context) noexcept;

// An event of `count` scalars, which `fill` stores at the address it is given,
// with no stack, from the calling thread, outside a signal handler.
template <typename Fill>
[[gnu::always_inline]] inline bool CommitScalars(EventGate& gate, int64_t start,
                                                 size_t count,
                                                 Fill fill) noexcept {
  const EventTime time = TimeOf(gate, start, kNow);
  if (IsUnderThreshold(gate, time)) return false;
  const Lease& lease = producer_state.leases[gate.lease_slot];
  if (lease.ready_for == gate.inline_serial.load(std::memory_order_relaxed))
      [[likely]] {
    Block& block = *lease.block;
    const uint32_t used = block.committed.load(std::memory_order_relaxed);
    const auto words = static_cast<uint16_t>((gate.timed ? 3 : 2) + count);
    if (used + words <= kLeasedBlockWords) [[likely]] {
      fill(WriteRecordStart(gate, {words, gate.index}, time,
                            block.words + used));
      block.committed.store(used + words, std::memory_order_release);
      return true;
    }
  }
  return CommitScalarsSlowly(
      gate, time, count,
      [](const void* context, uint64_t* out) {
        (*static_cast<const Fill*>(context))(out);
      },
      &fill);
}

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_BUFFERS_FAST_COMMIT_H_
