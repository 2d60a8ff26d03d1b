#ifndef JFRW_RECORDER_BUFFERS_EVENT_GATE_H_
#define JFRW_RECORDER_BUFFERS_EVENT_GATE_H_

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>
#include <span>

#include "clocks/clock.h"
#include "recorder/buffers/record.h"
#include "recorder/buffers/throttle.h"

namespace jfrw {

enum class CommitResult : uint8_t {
  kRecorded,
  kNotRecorded,  // Disabled, under its threshold, throttled or lost.
  kRefused,      // A mistake, which is counted and logged.
};

}  // namespace jfrw

namespace jfrw::internal {

class Catalog;
class Lanes;
struct ValueLayout;

// What a FieldValue must be to take the inline path.
struct ScalarRule {
  bool is_real = false;
  ScalarRange range;
};

// All that a producer needs to know about an event type. The atomics order no
// other data; the rest is constant once the type is declared.
struct EventGate {
  std::atomic<bool> enabled{false};
  bool timed = false;
  uint8_t lease_slot = 0;
  uint16_t index = 0;  // In the order of declaration.
  bool has_only_scalars = false;
  bool has_context = false;  // Its fields follow those of `value_kinds`.
  std::atomic<uint16_t> max_stack_depth{0};  // 0 if no stack is recorded.
  // The recorder's serial. If the type is throttled or has a context, it is one
  // that no lease has, so the inline path needs no test for those.
  std::atomic<uint32_t> inline_serial{0};
  std::atomic<int64_t> threshold_ticks{0};
  const Clock* clock = nullptr;
  // A time in this span is known to be one of the clock's.
  int64_t earliest_ticks = 0;
  std::atomic<uint64_t> checked_ticks{0};
  std::span<const ScalarRule> scalar_rules;
  // An array counts as a struct, and a constant of one string as a string.
  std::span<const FieldKind> value_kinds;
  const ValueLayout* value_layout = nullptr;
  uint32_t recorder_serial = 0;
  Lanes* lanes = nullptr;
  Catalog* catalog = nullptr;
  alignas(64) mutable std::atomic<uint64_t> lost{0};
  Throttle throttle;
};

// The gate, always disabled, of an event type that was never declared.
extern constinit EventGate closed_gate;

struct EventTime {
  int64_t start = 0;
  int64_t duration = 0;
};

// Reads the clock for whichever of `start` and `end` is kNow.
inline EventTime TimeOf(const EventGate& gate, int64_t start,
                        int64_t end) noexcept {
  if (!gate.timed) return {start == kNow ? gate.clock->Now() : start};
  if (end == kNow) end = gate.clock->Now();
  if (start == kNow) return {end};
  int64_t duration = 0;
  if (__builtin_sub_overflow(end, start, &duration)) duration = 0;
  return {start, std::max<int64_t>(duration, 0)};
}

inline bool IsUnderThreshold(const EventGate& gate, EventTime time) noexcept {
  return gate.timed &&
         time.duration < gate.threshold_ticks.load(std::memory_order_relaxed);
}

inline uint64_t* WriteRecordStart(const EventGate& gate, RecordHeader header,
                                  EventTime time, uint64_t* out) noexcept {
  const bool timed = gate.timed;
  *out++ = std::bit_cast<uint64_t>(header);
  *out++ = time.start;
  if (timed) *out++ = time.duration;
  return out;
}

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_BUFFERS_EVENT_GATE_H_
