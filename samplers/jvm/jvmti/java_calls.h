#ifndef JFRW_SAMPLERS_JVM_JVMTI_JAVA_CALLS_H_
#define JFRW_SAMPLERS_JVM_JVMTI_JAVA_CALLS_H_

#include <jni.h>

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "samplers/jvm/jvmti/vm.h"

namespace jfrw::jvm {

// A series of calls to Java methods on one attached thread. The first failure
// becomes status(), and later calls do nothing and return zero. No exception is
// left pending. Local references end with the object.
class JavaCalls {
 public:
  explicit JavaCalls(JNIEnv* jni) : jni_(jni), frame_(jni, kLocalReferences) {}

  JNIEnv* jni() const { return jni_; }

  // Its message is the exception's, with those of its causes.
  const absl::Status& status() const { return status_; }

  // The result of these may be void, boolean, long or a reference. The
  // arguments are those of JNI's Call<Type>Method().
  jvalue Call(jobject object, const char* name, const char* descriptor, ...);
  jvalue CallStatic(const char* class_name, const char* name,
                    const char* descriptor, ...);
  jobject New(const char* class_name, const char* descriptor, ...);
  jobject Field(jobject object, const char* name, const char* descriptor);

  bool HasMethod(jobject object, const char* name, const char* descriptor);

  // Text is UTF-8.
  jobject NewString(std::string_view text);
  std::string ToString(jobject object);

  // Lends `visit` each element of a java.util.Collection.
  void ForEach(jobject collection, absl::FunctionRef<void(jobject)> visit);

  // Runs `body` in the monitor of `object`.
  void Synchronized(jobject object, absl::FunctionRef<void()> body);

 private:
  static constexpr jint kLocalReferences = 64;

  // Takes a pending exception. Whether nothing has failed so far.
  bool Check();
  jmethodID FindMethod(jobject object, const char* name,
                       const char* descriptor);
  jclass FindClass(const char* name);

  JNIEnv* const jni_;
  const LocalFrame frame_;
  absl::Status status_;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_JVMTI_JAVA_CALLS_H_
