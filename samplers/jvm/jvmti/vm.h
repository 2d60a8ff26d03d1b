// The JVM that we are loaded into, and owners for what JNI and JVMTI lend.
#ifndef JFRW_SAMPLERS_JVM_JVMTI_VM_H_
#define JFRW_SAMPLERS_JVM_JVMTI_VM_H_

#include <jni.h>
#include <jvmti.h>

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace jfrw::jvm {

// Usable from any thread, for the life of the process.
class Vm {
 public:
  static absl::StatusOr<Vm> Connect(JavaVM* vm);

  JavaVM* java_vm() const { return vm_; }

  // For queries. Whoever wants events makes an environment of its own.
  jvmtiEnv* jvmti() const { return jvmti_; }
  absl::StatusOr<jvmtiEnv*> NewEnvironment() const;

  // The JDK's release, such as 21; 1 before JDK 9.
  int FeatureVersion() const;

  // The calling thread's, or null if it is not attached.
  JNIEnv* Jni() const;

  // Once, on an attached thread, as soon as the JVM is live.
  void OnLive(JNIEnv* jni) const;

  // Attaches one of our own threads, in the system's group, where the program
  // does not count it among its own. Null before OnLive(), or if the JVM
  // refuses.
  JNIEnv* AttachDaemon(const char* name) const;

  // A symbol that the JVM's library exports, or null.
  void* Symbol(const char* name) const;

  // Empty if there is none.
  std::string Property(const char* name) const;

 private:
  JavaVM* vm_ = nullptr;
  jvmtiEnv* jvmti_ = nullptr;
  void* library_ = nullptr;
};

// An error that says what could not be done, unless `error` is none.
absl::Status Check(jvmtiEnv* jvmti, jvmtiError error, std::string_view action);

// Receives an array or string that JVMTI allocates, and frees it.
template <typename T>
class JvmtiArray {
 public:
  explicit JvmtiArray(jvmtiEnv* jvmti, T* data = nullptr)
      : jvmti_(jvmti), data_(data) {}
  JvmtiArray(const JvmtiArray&) = delete;
  JvmtiArray& operator=(const JvmtiArray&) = delete;
  ~JvmtiArray() { jvmti_->Deallocate(reinterpret_cast<unsigned char*>(data_)); }

  T** out() { return &data_; }
  T* get() const { return data_; }
  std::string text() const { return data_ == nullptr ? "" : data_; }

 private:
  jvmtiEnv* const jvmti_;
  T* data_;
};

// Frees the local references made in a scope.
class LocalFrame {
 public:
  explicit LocalFrame(JNIEnv* jni, jint capacity = 16)
      : jni_(jni), pushed_(jni->PushLocalFrame(capacity) == JNI_OK) {
    if (!pushed_) jni->ExceptionClear();
  }
  LocalFrame(const LocalFrame&) = delete;
  LocalFrame& operator=(const LocalFrame&) = delete;
  ~LocalFrame() {
    if (pushed_) jni_->PopLocalFrame(nullptr);
  }

 private:
  JNIEnv* const jni_;
  const bool pushed_;
};

// Null if there is no such class or field; no exception is left pending.
jclass FindClass(JNIEnv* jni, const char* name);
// The same without initializing the class, from the boot loader.
jclass LoadBootClass(const Vm& vm, JNIEnv* jni, const char* name);
jfieldID FindField(JNIEnv* jni, const char* class_name, const char* name,
                   const char* descriptor);

// Lends `visit` each live platform thread.
void ForEachPlatformThread(const Vm& vm, JNIEnv* jni,
                           absl::FunctionRef<void(jthread)> visit);

bool IsVirtualThread(JNIEnv* jni, jthread thread);

// Such as "java/lang/String" or "[I". Empty on failure.
std::string NameOfClass(jvmtiEnv* jvmti, jclass type);

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_JVMTI_VM_H_
