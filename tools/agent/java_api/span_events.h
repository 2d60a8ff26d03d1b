// Writes jfrw.Span, which gives readers a span's final name, its duration and
// its parent.
#ifndef JFRW_TOOLS_AGENT_JAVA_API_SPAN_EVENTS_H_
#define JFRW_TOOLS_AGENT_JAVA_API_SPAN_EVENTS_H_

#include <jvmti.h>

#include <chrono>
#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "recorder/recorder.h"
#include "samplers/jvm/jvmti/undo.h"

namespace jfrw::agent {

struct EndedSpan {
  int64_t trace_id_high;
  int64_t trace_id_low;
  int64_t span_id;
  int64_t parent_span_id;  // 0 for a local root.
  std::chrono::nanoseconds duration;
  std::string_view name;
};

// Spans go to `recorder` until the result is destroyed, which is due once it
// has stopped. Neither may overlap the same for another recorder.
absl::StatusOr<jvm::Undo> WriteSpansTo(Recorder& recorder);

// Whether spans are being written, and this one is long or its trace has an
// event. The file then grows with the samples, not with the requests.
bool IsSpanWanted(uint64_t trace_id_low,
                  std::chrono::nanoseconds duration) noexcept;

// To each recording that wants it. The span has just ended, on the calling
// thread, which is `current`.
void WriteSpan(JNIEnv* jni, jthread current, const EndedSpan& span) noexcept;

}  // namespace jfrw::agent

#endif  // JFRW_TOOLS_AGENT_JAVA_API_SPAN_EVENTS_H_
