#include "tools/agent/java_api/span_events.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <utility>

#include "base/status.h"
#include "samplers/jvm/jvmti/event_route.h"
#include "samplers/jvm/threads/java_threads.h"

namespace jfrw::agent {
namespace {

constexpr std::chrono::milliseconds kLongSpan(100);

struct SpanOutput {
  Subscription attachment;  // Keeps the next two valid.
  const Clock* clock = nullptr;
  Event<int64_t, int64_t, int64_t, int64_t, std::string_view> event;
};
using Route = jvm::EventRoute<SpanOutput>;

constinit std::atomic<size_t> output_count{0};

}  // namespace

absl::StatusOr<jvm::Undo> WriteSpansTo(Recorder& recorder) {
  const auto output = std::make_shared<SpanOutput>();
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
  ++output_count;
  return jvm::Undo([added = output.get()] {
    --output_count;
    Route::Get().Remove(added);
  });
}

bool IsSpanWanted(uint64_t trace_id_low,
                  std::chrono::nanoseconds duration) noexcept {
  return output_count.load(std::memory_order_relaxed) != 0 &&
         (duration >= kLongSpan || internal::IsTraceRecorded(trace_id_low));
}

void WriteSpan(JNIEnv* jni, jthread current, const EndedSpan& span) noexcept {
  Route::Deliver([&](const SpanOutput& output) {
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
