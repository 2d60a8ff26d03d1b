#ifndef JFRW_SAMPLERS_JVM_JVMTI_METHOD_IDS_H_
#define JFRW_SAMPLERS_JVM_JVMTI_METHOD_IDS_H_

#include <jni.h>
#include <jvmti.h>

#include <cstddef>
#include <mutex>

#include "absl/container/flat_hash_map.h"

namespace jfrw::jvm {

// The jmethodIDs of the loaded classes, each with a weak reference to its
// class.
//
// A jmethodID may be passed to JVMTI only while a strong reference keeps its
// class loaded. JVMTI's own lookup, GetMethodDeclaringClass(), can crash the
// JVM if the class is being unloaded (JDK-8339725). Any attached thread.
class MethodIds {
 public:
  static MethodIds& Get();

  // Makes the JVM allocate the jmethodIDs of a prepared class, without which
  // AsyncGetCallTrace does not report its methods. Throws nothing.
  void Add(jvmtiEnv* jvmti, JNIEnv* jni, jclass type) noexcept;

  // A local reference, or null if the class is unloaded or was never added.
  jclass HoldClassOf(JNIEnv* jni, jmethodID method);

 private:
  jweak Find(jmethodID method);
  void DropUnloaded(JNIEnv* jni);

  // Held while a reference that was found in `classes_` is used or deleted.
  // Add() never waits for it.
  std::mutex references_mutex_;
  // Guards the rest. Never held across a JNI call, in which a debugger could
  // suspend the thread and with it all class loading.
  std::mutex table_mutex_;
  absl::flat_hash_map<jmethodID, jweak> classes_;
  size_t size_after_drop_ = 0;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_JVMTI_METHOD_IDS_H_
