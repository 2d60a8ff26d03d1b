#ifndef JFRW_SAMPLERS_JVM_THREADS_VIRTUAL_IDENTITY_H_
#define JFRW_SAMPLERS_JVM_THREADS_VIRTUAL_IDENTITY_H_

#include <algorithm>
#include <cstdint>

#include "samplers/jvm/threads/java_threads.h"

namespace jfrw::jvm {

// A virtual thread's identity, which takes no allocation to read.
class VirtualIdentity {
 public:
  VirtualIdentity() = default;
  VirtualIdentity(const VirtualIdentity&) = delete;
  VirtualIdentity& operator=(const VirtualIdentity&) = delete;

  void Read(JNIEnv* jni, jthread thread, int64_t java_id) {
    auto* const name = static_cast<jstring>(NameOfThread(jni, thread));
    const jsize length =
        name == nullptr
            ? 0
            : std::min<jsize>(jni->GetStringLength(name), kMaxThreadNameBytes);
    name_[0] = '\0';
    if (length > 0) jni->GetStringUTFRegion(name, 0, length, name_);
    thread_.name = name_;
    thread_.id = java_id;
  }

  const Thread& get() const { return thread_; }

 private:
  Thread thread_{.group = kVirtualGroup, .is_virtual = true};
  char name_[3 * kMaxThreadNameBytes + 1] = {};
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_THREADS_VIRTUAL_IDENTITY_H_
