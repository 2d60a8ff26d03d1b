#ifndef JFRW_SAMPLERS_JVM_STACKS_JAVA_STACKS_H_
#define JFRW_SAMPLERS_JVM_STACKS_JAVA_STACKS_H_

#include <jni.h>

#include <memory>

#include "absl/status/statusor.h"
#include "recorder/frame_resolver.h"
#include "recorder/recorder.h"
#include "samplers/core/host.h"
#include "samplers/jvm/hotspot/jvm.h"
#include "samplers/stack_walker.h"

namespace jfrw::jvm {

// Walks the threads of a JVM for one recording, and resolves their frames.
class JavaStacks : public StackWalker, public FrameResolver {
 public:
  using Options = internal::Host::Options;

  // Our own walker if it can read this JVM, and else AsyncGetCallTrace. In
  // Agent_OnLoad, or on an attached thread. `jvm` must outlive the result.
  static absl::StatusOr<std::shared_ptr<JavaStacks>> Create(const Jvm& jvm,
                                                            Options options);

  // Once, on an attached thread, as soon as the JVM is live. `recorder` must
  // outlive every walk.
  virtual absl::Status OnLive(JNIEnv* jni, Recorder& recorder) = 0;

  // The Java frames of a thread that has called us through JNI or JVMTI.
  virtual WalkResult WalkJavaCaller(std::span<Frame> frames) noexcept = 0;

  // The calling thread's whole stack, from the frame to which `return_address`
  // belongs. The thread may be in any state, as in a signal handler, but must
  // not have SIGSEGV or SIGBUS blocked.
  virtual WalkResult WalkFrom(uintptr_t return_address,
                              std::span<Frame> frames) noexcept = 0;

  // From now on, frames that the bootstrap loader did not load have `loader`,
  // if this walker can tell.
  virtual void SetApplicationLoader(ConstantHandle /*loader*/) {}

  // Whether WalkBlocked() works on any thread, attached or not.
  virtual bool CanWalkOtherThreads() const noexcept = 0;

  // The same for another thread, which is blocked. Afterwards, check that it
  // still is. `thread` is needed only if CanWalkOtherThreads() is false.
  virtual WalkResult WalkBlocked(uintptr_t vm_thread, jthread thread,
                                 std::span<Frame> frames) noexcept = 0;

  // What Begin() charges to the recorder's memory.
  virtual size_t fixed_bytes() const = 0;

  // The class of one of those frames, on the same thread; or else empty.
  virtual std::string_view ClassOf(Frame frame, std::string& storage) const = 0;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_STACKS_JAVA_STACKS_H_
