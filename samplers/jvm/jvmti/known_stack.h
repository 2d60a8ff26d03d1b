// A Java stack whose frames are known, against which a walker can be checked.
#ifndef JFRW_SAMPLERS_JVM_JVMTI_KNOWN_STACK_H_
#define JFRW_SAMPLERS_JVM_JVMTI_KNOWN_STACK_H_

#include <jni.h>

#include <cstdint>
#include <string_view>

#include "absl/functional/function_ref.h"

namespace jfrw::jvm {

// How the name of the frames' class begins.
inline constexpr std::string_view kKnownStackClass = "jfrw/KnownStack";

struct KnownFrame {
  std::string_view method;
  int32_t line;
};
// From the leaf, which is native. The line is too far from the one before it
// for the short form of HotSpot's compressed line table.
inline constexpr KnownFrame kKnownStack[] = {{"callback", -1}, {"run", 5000}};

// Defines the class, and calls `body` with those frames on top of the calling
// thread's Java stack. Does nothing if the JVM refuses, and leaves no exception
// pending. Once in a process. `body` must not throw.
void RunOnKnownStack(JNIEnv* jni, absl::FunctionRef<void()> body);

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_JVMTI_KNOWN_STACK_H_
