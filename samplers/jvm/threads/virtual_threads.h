// Follows the mounts and unmounts of virtual threads. That slows every switch
// for the rest of the JVM's life, so it is done only when it is needed.
#ifndef JFRW_SAMPLERS_JVM_THREADS_VIRTUAL_THREADS_H_
#define JFRW_SAMPLERS_JVM_THREADS_VIRTUAL_THREADS_H_

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "recorder/recorder.h"
#include "samplers/jvm/jvmti/undo.h"
#include "samplers/jvm/jvmti/vm.h"

namespace jfrw::jvm {

// Each function that returns an Undo is for one session, and lasts until that
// is destroyed. Both happen on an attached thread.

// Makes a virtual thread its carrier's CurrentThread() from its next mount on.
// Unimplemented if the JVM has none.
absl::StatusOr<Undo> FollowVirtualThreads(const Vm& vm);

// Makes SetVirtualThreadContext() work. Mounts are followed from the first call
// to that. `vm` must never be destroyed. Sessions share one table of contexts,
// for which the one with the highest memory limit pays.
Undo CarryVirtualThreadContexts(const Vm& vm,
                                std::shared_ptr<Recorder> recorder);

// An event of a virtual thread, on its carrier.
struct Switch {
  jvmtiEnv* jvmti;  // Its thread-local storage is the listener's.
  JNIEnv* jni;
  jthread thread;
  int64_t java_id;
  uintptr_t& note;  // The listener's, from a mount to its unmount. At first 0.
};

// Its functions run on many carriers at once.
class SwitchListener {
 public:
  virtual ~SwitchListener() = default;

  // It must call `take_over`, which gives the carrier the thread's identity and
  // context.
  virtual void OnMount(const Switch& event, bool is_first,
                       absl::FunctionRef<void()> take_over) = 0;
  // By now UnmountedContextOf() has the thread's context.
  virtual void OnUnmount(const Switch& event) = 0;
  // It follows the thread's last unmount.
  virtual void OnEnd(const Switch& event) = 0;
};

// FollowVirtualThreads(), with the events that a listener needs.
absl::StatusOr<Undo> EnableSwitchListener(const Vm& vm);
// After that. Returns the `jvmti` of its events.
absl::StatusOr<jvmtiEnv*> AddSwitchListener(
    const Vm& vm, const std::shared_ptr<SwitchListener>& listener);
// Calls that are under way may go on.
void RemoveSwitchListener(const SwitchListener& listener);

// The kernel's ids of the carriers, or none if no carrier has anything of a
// virtual thread's. That can outlast a recording.
std::vector<pid_t> CarriersInUse();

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
