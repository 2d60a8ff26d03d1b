#include "tools/agent/java_api/span_events.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <memory>
#include <utility>

#include "base/status.h"
#include "samplers/jvm/jvmti/event_route.h"
#include "samplers/jvm/threads/java_threads.h"

namespace jfrw::agent {
namespace {

constexpr std::chrono::milliseconds kLongSpan(100);

bool Wants(internal::RecordedTraces traces, uint64_t trace_id_low,
           std::chrono::nanoseconds duration) {
  return duration >= kLongSpan || traces.Has(trace_id_low);
}

struct SpanOutput {
  explicit SpanOutput(const Recorder& recorder) : traces(recorder) {}

  const internal::RecordedTraces traces;
  Subscription attachment;  // Keeps the next two valid.
  const Clock* clock = nullptr;
  Event<int64_t, int64_t, int64_t, int64_t, std::string_view> event;
};
using Route = jvm::EventRoute<SpanOutput>;

// The lease slots of the outputs' recorders, a bit for each. It spares most
// spans the route's lock.
constinit std::atomic<uint32_t> slots_in_use{0};

}  // namespace

absl::StatusOr<jvm::Undo> WriteSpansTo(Recorder& recorder) {
  const auto output = std::make_shared<SpanOutput>(recorder);
  JFRW_ASSIGN_OR_RETURN(output->attachment, recorder.AttachSampler([] {}));
  output->clock = &recorder.clock();
  JFRW_ASSIGN_OR_RETURN(
      output->event,
      (recorder.Declare<int64_t, int64_t, int64_t, int64_t, std::string_view>(
          {.name = "jfrw.Span",
           .label = "Span",
           .description = "A span that was long, or whose trace has a sample",
           .category = {"jfrw"},
           .timed = true},
          {"spanId", "Span Id"}, {"traceIdHi", "Trace Id, High Half"},
          {"traceIdLo", "Trace Id, Low Half"},
          {"parentSpanId", "Parent Span Id"}, {"name", "Name"})));
  Route::Get().Add(output);
  const uint32_t bit = 1U << output->traces.lease_slot();
  slots_in_use |= bit;
  return jvm::Undo([bit, added = output.get()] {
    slots_in_use &= ~bit;
    Route::Get().Remove(added);
  });
}

bool IsSpanWanted(uint64_t trace_id_low,
                  std::chrono::nanoseconds duration) noexcept {
  for (uint32_t slots = slots_in_use.load(std::memory_order_relaxed);
       slots != 0; slots &= slots - 1) {
    if (Wants(internal::RecordedTraces(std::countr_zero(slots)), trace_id_low,
              duration))
      return true;
  }
  return false;
}

void WriteSpan(JNIEnv* jni, jthread current, const EndedSpan& span) noexcept {
  Route::Deliver([&](const SpanOutput& output) {
    if (!Wants(output.traces, span.trace_id_low, span.duration)) return;
    const int64_t end = output.clock->Now();
    // A program may give a span any start, such as one before the clock's.
    const int64_t ticks = std::clamp<int64_t>(
        output.clock->ToTicks(span.duration), 0, std::max<int64_t>(end, 0));
    jvm::JavaThreads::Identity thread;
    if (const auto threads =
            jvm::EventRoute<jvm::JavaThreads>::Get().ShareAny()) {
      thread =
          threads->IdentifyQuickly(jni, current, jvm::IdOfThread(jni, current));
    }
    output.event.CommitWith(
        {.start = end - ticks,
         .end = end,
         .thread = thread == nullptr ? nullptr : &thread->get()},
        span.span_id, span.trace_id_high, span.trace_id_low,
        span.parent_span_id, span.name);
  });
}

}  // namespace jfrw::agent
