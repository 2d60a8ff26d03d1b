// The producer's entry points. The caller has checked that the gate is enabled.
#ifndef JFRW_RECORDER_BUFFERS_FAST_COMMIT_H_
#define JFRW_RECORDER_BUFFERS_FAST_COMMIT_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "recorder/buffers/event_gate.h"
#include "recorder/buffers/producer_state.h"
#include "recorder/buffers/record.h"

namespace jfrw::internal {

// Any event.
CommitResult Commit(EventGate& gate, const CommitOptions& options,
                    const EventValues& values) noexcept;

// The slow path of CommitScalars().
CommitResult CommitScalarsSlowly(EventGate& gate, EventTime time, size_t count,
                                 void (*fill)(const void*, uint64_t*),
                                 const void* context) noexcept;

// False, with a mistake noted, if `ticks` cannot be a reading of the clock.
bool CheckTimeSlowly(EventGate& gate, int64_t ticks) noexcept;

inline bool CheckTime(EventGate& gate, int64_t ticks) noexcept {
  return ticks == kNow ||
         static_cast<uint64_t>(ticks) - gate.earliest_ticks <
             gate.checked_ticks.load(std::memory_order_relaxed) ||
         CheckTimeSlowly(gate, ticks);
}

// An event of `count` scalars, which `fill` stores at the address it is given,
// with no stack, from the calling thread.
template <typename Fill>
[[gnu::always_inline]] inline CommitResult CommitScalars(EventGate& gate,
                                                         int64_t start,
                                                         size_t count,
                                                         Fill fill) noexcept {
  if (!CheckTime(gate, start)) return CommitResult::kRefused;
  const EventTime time = TimeOf(gate, start, kNow);
  if (IsUnderThreshold(gate, time)) return CommitResult::kNotRecorded;
  const Lease& lease = producer_state.leases[gate.lease_slot];
  if (const CommitScope scope;
      !scope.is_nested() &&
      lease.ready_for == gate.inline_serial.load(std::memory_order_relaxed))
      [[likely]] {
    Block& block = *lease.block;
    const uint32_t used = block.committed.load(std::memory_order_relaxed);
    const auto words = static_cast<uint16_t>((gate.timed ? 3 : 2) + count);
    if (used + words <= kLeasedBlockWords) [[likely]] {
      __builtin_prefetch(block.words + used + 32,
                         1);  // The writer read it last.
      fill(WriteRecordStart(gate, {words, gate.index}, time,
                            block.words + used));
      block.committed.store(used + words, std::memory_order_release);
      return CommitResult::kRecorded;
    }
  }
  const Fill in_memory = fill;  // The path above keeps its values in registers.
  return CommitScalarsSlowly(
      gate, time, count,
      [](const void* context, uint64_t* out) {
        (*static_cast<const Fill*>(context))(out);
      },
      &in_memory);
}

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_BUFFERS_FAST_COMMIT_H_
