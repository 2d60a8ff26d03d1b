// Committing events of a declared type.
#ifndef JFRW_RECORDER_EVENT_H_
#define JFRW_RECORDER_EVENT_H_

#include <array>
#include <chrono>
#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "recorder/buffers/fast_commit.h"
#include "recorder/field_types.h"
#include "recorder/types.h"

namespace jfrw {

class Recorder;

// What all event types have in common. A pointer-sized value that any thread
// may use while its recorder exists. A default-constructed one is disabled.
class EventBase {
 public:
  // Lets a caller skip work that only the event needs. Async-signal-safe.
  bool enabled() const noexcept {
    return gate_->enabled.load(std::memory_order_relaxed);
  }

  // False if a stack would be left out, so need not be walked.
  // Async-signal-safe.
  bool wants_stack() const noexcept {
    return enabled() &&
           gate_->max_stack_depth.load(std::memory_order_relaxed) != 0;
  }

  // The start time for CommitSince(). Skips the clock if the event is disabled.
  // Async-signal-safe.
  int64_t Begin() const noexcept {
    return enabled() ? gate_->clock->Now() : kNow;
  }

  // The settings below are written as jdk.ActiveSetting. Not async-signal-safe.
  void SetEnabled(bool enabled) const noexcept;
  // A timed event that is shorter is not recorded.
  void SetThreshold(std::chrono::nanoseconds threshold) const noexcept;
  // Only informs readers of what the caller does itself, as "period" = "10 ms"
  // informs JMC's rules. Recorder::Configure() then leaves the throttle or
  // period that it names to the caller.
  absl::Status SetSetting(std::string_view name,
                          std::string_view value) const noexcept;

  // Counts events that the caller could not commit, as the recorder counts
  // those that it drops. Async-signal-safe.
  void CountLost(uint64_t count) const noexcept;

  // Counts a misuse of this type and logs it once, as the recorder does those
  // that it finds. `problem` is a literal. Async-signal-safe.
  void CountMistake(const char* problem) const noexcept;

 private:
  template <FieldType... Fields>
  friend class Event;
  friend class Recorder;
  friend class DynamicEvent;

  absl::Status Repeat(internal::EventValues values) const noexcept;

  internal::EventGate* gate_ = &internal::closed_gate;
};

// An event type whose value fields have the types `Fields` (field_types.h).
//
// A commit never waits, allocates or changes errno. It returns false unless the
// result is CommitResult::kRecorded. A loss is also counted in the recording.
// In a signal handler, use CommitWith() and `from_signal`.
template <FieldType... Fields>
class Event : public EventBase {
 public:
  // An event that happens now.
  template <typename... Values>
    requires(FitsField<Values, Fields> && ...)
  [[gnu::always_inline]] bool Commit(const Values&... values) const noexcept {
    return CommitSince(kNow, values...);
  }

  // An event that began at `start`, in ticks, and if timed ends now.
  template <typename... Values>
    requires(FitsField<Values, Fields> && ...)
  [[gnu::always_inline]] bool CommitSince(
      int64_t start, const Values&... values) const noexcept {
    if (!enabled()) return false;
    if constexpr ((internal::kNeedsNoCheck<Fields> && ...)) {
      const CommitResult result = internal::CommitScalars(
          *gate_, start, sizeof...(Fields),
          [... words = internal::ToValue<Fields>(values).word](uint64_t* out) {
            ((*out++ = words), ...);
            return out;
          });
      return result == CommitResult::kRecorded;
    } else {
      return CommitWith({.start = start}, values...);
    }
  }

  template <typename... Values>
    requires(FitsField<Values, Fields> && ...)
  bool CommitWith(const CommitOptions& options,
                  const Values&... values) const noexcept {
    return enabled() &&
           internal::Commit(*gate_, options, Pack(values...).data()) ==
               CommitResult::kRecorded;
  }

  // Writes the event now and again in every later chunk, so that each chunk
  // describes itself. For a few facts, such as the runtime's version.
  // Allocates.
  template <typename... Values>
    requires(FitsField<Values, Fields> && ...)
  absl::Status CommitToEveryChunk(const Values&... values) const noexcept {
    return Repeat(Pack(values...).data());
  }

 private:
  template <typename... Values>
  static std::array<internal::Value, sizeof...(Fields)> Pack(
      const Values&... values) noexcept {
    return {internal::ToValue<Fields>(values)...};
  }
};

}  // namespace jfrw

#endif  // JFRW_RECORDER_EVENT_H_
