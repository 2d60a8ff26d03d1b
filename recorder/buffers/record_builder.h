#ifndef JFRW_RECORDER_BUFFERS_RECORD_BUILDER_H_
#define JFRW_RECORDER_BUFFERS_RECORD_BUILDER_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "recorder/buffers/event_gate.h"
#include "recorder/buffers/record.h"
#include "recorder/types.h"

namespace jfrw::internal {

// Everything here is async-signal-safe, and borrows what it is given.

// Measures a thread record, then writes it.
class ThreadRecord {
 public:
  explicit ThreadRecord(const Thread& thread) noexcept;

  size_t words() const noexcept { return 1 + value_words(); }
  uint64_t* Write(uint64_t* out) const noexcept;

  // The same thread as the value of a field.
  size_t value_words() const noexcept { return 1 + WordsFor(bytes()); }
  uint64_t* WriteValue(uint64_t* out) const noexcept;

 private:
  size_t bytes() const noexcept {
    return sizeof(PackedThread) + thread_.name.size() + thread_.group.size();
  }

  Thread thread_;
};

// Measures an event record, cutting text and stack to their limits, then writes
// it. The caller checks words() against kMaxEventBytes first.
class EventRecord {
 public:
  EventRecord(const EventGate& gate, const CommitOptions& options,
              EventTime time, const EventValues& values) noexcept;

  size_t words() const noexcept { return words_; }
  // A mistake of the caller's, or null.
  const char* problem() const noexcept { return problem_; }
  bool has_frames() const noexcept { return form_ != StackForm::kNone; }
  uint64_t* Write(uint64_t* out) const noexcept;

 private:
  bool WriteValues(uint64_t*& out) const noexcept;
  uint64_t* WriteContext(uint64_t* out) const noexcept;

  const EventGate& gate_;
  const CommitOptions& options_;
  const EventValues values_;
  const EventTime time_;
  std::span<const Frame> frames_;
  const TraceContext* context_ = nullptr;  // Null if it is empty.
  Value span_name_{kNullValue};
  StackForm form_ = StackForm::kNone;
  size_t words_;
  const char* problem_ = nullptr;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_BUFFERS_RECORD_BUILDER_H_
