// Takes a span that has ended off a thread that still has it. That thread must
// not set its own context during a call.
#ifndef JFRW_TOOLS_AGENT_JAVA_API_OTHER_THREADS_H_
#define JFRW_TOOLS_AGENT_JAVA_API_OTHER_THREADS_H_

#include <jvmti.h>
#include <sys/types.h>

#include <cstdint>

#include "recorder/trace_context.h"

namespace jfrw::agent {

// Does nothing, and returns false, unless the thread has `old_span`. A sample
// that is reading the context at that instant may get parts of both.
bool ReplaceContext(pid_t thread, uint64_t old_span,
                    const TraceContext& context) noexcept;

// The same for a virtual thread. One that is mounted is left with no context.
void ReplaceVirtualContext(JNIEnv* jni, jthread thread, uint64_t old_span,
                           const TraceContext& context);

}  // namespace jfrw::agent

#endif  // JFRW_TOOLS_AGENT_JAVA_API_OTHER_THREADS_H_
