// The trace and span that a thread works for. docs/trace-context.md is the
// guide.
#ifndef JFRW_RECORDER_TRACE_CONTEXT_H_
#define JFRW_RECORDER_TRACE_CONTEXT_H_

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace jfrw {

class Recorder;

// A longer name is cut at a character boundary.
inline constexpr size_t kMaxSpanNameBytes = 255;

// A trace, a span and its name, as a value. The layout is OpenTelemetry's
// thread context record, with the name as its one attribute.
// Async-signal-safe.
class TraceContext {
 public:
  constexpr TraceContext() = default;  // Empty.
  TraceContext(uint64_t trace_id_high, uint64_t trace_id_low, uint64_t span_id,
               std::string_view span_name) noexcept;

  bool empty() const noexcept { return valid_ != 1; }

  // These are 0 or empty in an empty context.
  uint64_t trace_id_high() const noexcept { return Id(0); }
  uint64_t trace_id_low() const noexcept { return Id(1); }
  uint64_t span_id() const noexcept { return Id(2); }
  std::string_view span_name() const noexcept {
    return {name_, empty() ? size_t{0} : name_size_};
  }

  bool operator==(const TraceContext& other) const noexcept {
    return span_id() == other.span_id() &&
           trace_id_low() == other.trace_id_low() &&
           trace_id_high() == other.trace_id_high() &&
           span_name() == other.span_name();
  }

 private:
  friend void SetTraceContext(uint64_t, uint64_t, uint64_t,
                              std::string_view) noexcept;
  friend void ClearTraceContext() noexcept;

  uint64_t Id(size_t index) const noexcept {
    return empty() ? 0 : __builtin_bswap64(ids_[index]);
  }
  void Assign(uint64_t trace_id_high, uint64_t trace_id_low, uint64_t span_id,
              std::string_view span_name) noexcept;

  uint64_t ids_[3] = {};  // Big-endian.
  uint8_t valid_ = 0;
  [[maybe_unused]] uint8_t trace_flags_ = 0;
  uint16_t attributes_size_ = 0;
  [[maybe_unused]] uint8_t name_key_ = 0;
  uint8_t name_size_ = 0;
  char name_[kMaxSpanNameBytes] = {};
};

// Gives the calling OS thread a context for its samples and lock waits, in
// every recorder with RecorderOptions::trace_context. It copies the name, and
// allocates once for each thread. Not async-signal-safe. A sample that
// interrupts it has no context.
void SetTraceContext(uint64_t trace_id_high, uint64_t trace_id_low,
                     uint64_t span_id, std::string_view span_name) noexcept;
void ClearTraceContext() noexcept;

// To move a context with a green thread, copy it when the thread leaves its OS
// thread, and set it on the next. CurrentTraceContext() is async-signal-safe.
const TraceContext& CurrentTraceContext() noexcept;
void SetTraceContext(const TraceContext& context) noexcept;

namespace internal {

// What another thread has set. It is right only if that thread does not run
// during the call. Async-signal-safe.
TraceContext TraceContextOf(pid_t thread) noexcept;

// The traces that one recorder's recent events have had. It may forget one
// after some thousands of others. Async-signal-safe.
class RecordedTraces {
 public:
  explicit RecordedTraces(const Recorder& recorder) noexcept;
  // For the recorder that has this slot among threads' leases.
  explicit RecordedTraces(size_t lease_slot) noexcept : slot_(lease_slot) {}

  size_t lease_slot() const noexcept { return slot_; }

  bool Has(uint64_t trace_id_low) const noexcept;
  void Add(uint64_t trace_id_low) const noexcept;

 private:
  size_t slot_;
};

}  // namespace internal

}  // namespace jfrw

#endif  // JFRW_RECORDER_TRACE_CONTEXT_H_
