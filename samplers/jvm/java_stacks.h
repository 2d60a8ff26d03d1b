#ifndef JFRW_SAMPLERS_JVM_JAVA_STACKS_H_
#define JFRW_SAMPLERS_JVM_JAVA_STACKS_H_

#include <jni.h>

#include "absl/status/status.h"
#include "recorder/frame_resolver.h"
#include "samplers/stack_walker.h"

namespace jfrw::jvm {

// Walks the threads of a JVM for one recording, and names what it finds.
class JavaStacks : public StackWalker, public FrameResolver {
 public:
  // Once, on an attached thread, as soon as the JVM is live.
  virtual absl::Status OnLive(JNIEnv* jni) = 0;

  // The Java frames of a thread that has called us through JNI or JVMTI.
  virtual WalkResult WalkJavaCaller(std::span<Frame> frames) noexcept = 0;

  // The class of one of those frames, on the same thread; or else empty.
  virtual std::string_view ClassOf(Frame frame, std::string& storage) const = 0;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_JAVA_STACKS_H_
