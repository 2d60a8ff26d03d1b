// Follows the mounts and unmounts of virtual threads. That slows every switch
// for the rest of the JVM's life, so it is done only when it is needed.
#ifndef JFRW_SAMPLERS_JVM_THREADS_VIRTUAL_THREADS_H_
#define JFRW_SAMPLERS_JVM_THREADS_VIRTUAL_THREADS_H_

#include <cstdint>
#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "recorder/recorder.h"
#include "samplers/jvm/jvmti/vm.h"

namespace jfrw::jvm {

// Makes a virtual thread its carrier's CurrentThread() from its next mount on.
// Unimplemented if the JVM has none.
absl::Status FollowVirtualThreads(const Vm& vm);

// Makes SetVirtualThreadContext() work. Mounts are followed from the first call
// to that. `vm` must never be destroyed.
void CarryVirtualThreadContexts(const Vm& vm,
                                std::shared_ptr<Recorder> recorder);

// Ends all of that. On an attached thread.
void UnfollowVirtualThreads();

// Sets the calling virtual thread's context, which is its carrier's
// CurrentTraceContext() whenever it is mounted. All zero and empty clears it.
// Unless contexts are carried, the thread is left without one. Call it from a
// JNI method, and in no critical region: the first call uses JVMTI.
void SetVirtualThreadContext(uint64_t trace_id_high, uint64_t trace_id_low,
                             uint64_t span_id,
                             std::string_view span_name) noexcept;

// The context of an unmounted virtual thread. Empty if it has none, or is
// mounted. Any thread, attached or not, but no signal handler.
TraceContext UnmountedContextOf(int64_t java_id) noexcept;

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_THREADS_VIRTUAL_THREADS_H_
