#ifndef JFRW_SAMPLERS_JVM_JVMTI_JVMTI_METHODS_H_
#define JFRW_SAMPLERS_JVM_JVMTI_JVMTI_METHODS_H_

#include <cstdint>
#include <string>

#include "recorder/frame_resolver.h"
#include "samplers/jvm/jvmti/vm.h"

namespace jfrw::jvm {

// Names methods through JVMTI, on the recorder's writer thread. It attaches
// that thread when first needed.
class JvmtiMethods {
 public:
  explicit JvmtiMethods(const Vm& vm) : vm_(vm) {}

  // A negative `bytecode_index` is unknown. Valid until the next call.
  FrameInfo Describe(jmethodID method, int32_t bytecode_index);

  // Detaches the thread.
  void Finish() noexcept;

 private:
  int32_t LineOf(jmethodID method, int32_t bytecode_index) const;

  const Vm& vm_;
  JNIEnv* jni_ = nullptr;
  std::string class_name_;
  std::string name_;
  std::string descriptor_;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_JVMTI_JVMTI_METHODS_H_
