#include "recorder/buffers/fast_commit.h"

#include <algorithm>

#include "recorder/buffers/lanes.h"
#include "recorder/buffers/value_layout.h"

namespace jfrw::internal {

bool CheckTimeSlowly(EventGate& gate, int64_t ticks) noexcept {
  const TimeCheck& check = gate.lanes->time_check();
  const int64_t now = gate.clock->Now();
  if (const char* const problem = check.ProblemWith(ticks, now)) {
    gate.lanes->Refuse({problem, gate.value_layout->name});
    return false;
  }
  const __int128_t span = __int128_t{now} + check.slack() - check.earliest();
  gate.checked_ticks.store(
      static_cast<uint64_t>(std::clamp<__int128_t>(span, 0, INT64_MAX)),
      std::memory_order_relaxed);
  return true;
}

CommitResult Commit(EventGate& gate, const CommitOptions& options,
                    const EventValues& values) noexcept {
  if (!CheckTime(gate, options.start) ||
      (gate.timed && !CheckTime(gate, options.end)))
    return CommitResult::kRefused;
  const EventTime time = TimeOf(gate, options.start, options.end);
  if (options.repeat == 0 || IsUnderThreshold(gate, time))
    return CommitResult::kNotRecorded;
  return gate.lanes->Append(gate, options, time, values);
}

CommitResult CommitScalarsSlowly(EventGate& gate, EventTime time, size_t count,
                                 void (*fill)(const void*, uint64_t*),
                                 const void* context) noexcept {
  // Sized to the event, not to kMaxFields: the caller's stack may be small.
  auto* const words = static_cast<uint64_t*>(__builtin_alloca(8 * (count + 1)));
  auto* const values =
      static_cast<Value*>(__builtin_alloca(sizeof(Value) * (count + 1)));
  fill(context, words);
  for (size_t i = 0; i < count; ++i) values[i] = {words[i]};
  return gate.lanes->Append(gate, {}, time, values);
}

}  // namespace jfrw::internal
