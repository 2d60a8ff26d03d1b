#include "samplers/jvm/jvmti/java_calls.h"

#include <cstdarg>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace jfrw::jvm {

namespace {

char ResultType(const char* descriptor) {
  return std::strchr(descriptor, ')')[1];
}

// Null if the method throws. It takes no arguments, and returns a reference.
jobject CallQuietly(JNIEnv* jni, jobject object, const char* name,
                    const char* descriptor) {
  jmethodID method =
      jni->GetMethodID(jni->GetObjectClass(object), name, descriptor);
  jobject result =
      method == nullptr ? nullptr : jni->CallObjectMethod(object, method);
  jni->ExceptionClear();
  return result;
}

// One line. A cause is left out if the text so far has it.
std::string DescribeException(JNIEnv* jni, jobject thrown) {
  constexpr int kMaxCauses = 4;
  const LocalFrame frame(jni, 8 * kMaxCauses);
  std::string text;
  for (int i = 0; i < kMaxCauses && thrown != nullptr; ++i) {
    auto* const line = static_cast<jstring>(
        CallQuietly(jni, thrown, "toString", "()Ljava/lang/String;"));
    const char* const bytes =
        line == nullptr ? nullptr : jni->GetStringUTFChars(line, nullptr);
    jni->ExceptionClear();
    if (bytes == nullptr) break;
    if (text.find(bytes) == std::string::npos)
      absl::StrAppend(&text, text.empty() ? "" : ": ", bytes);
    jni->ReleaseStringUTFChars(line, bytes);
    thrown = CallQuietly(jni, thrown, "getCause", "()Ljava/lang/Throwable;");
  }
  return text.empty() ? "the JVM is out of memory or stack"
                      : absl::StrReplaceAll(text, {{"\n", " "}, {"\r", ""}});
}

}  // namespace

bool JavaCalls::Check() {
  if (jni_->ExceptionCheck() != 0) {
    jthrowable thrown = jni_->ExceptionOccurred();
    jni_->ExceptionClear();
    status_.Update(
        absl::FailedPreconditionError(DescribeException(jni_, thrown)));
  }
  return status_.ok();
}

jclass JavaCalls::FindClass(const char* name) {
  jclass type = status_.ok() ? jni_->FindClass(name) : nullptr;
  return Check() ? type : nullptr;
}

jmethodID JavaCalls::FindMethod(jobject object, const char* name,
                                const char* descriptor) {
  if (object == nullptr) {
    status_.Update(absl::FailedPreconditionError(
        absl::StrCat("cannot call ", name, "() on null")));
  }
  if (!status_.ok()) return nullptr;
  jclass type = jni_->GetObjectClass(object);
  jmethodID method = jni_->GetMethodID(type, name, descriptor);
  jni_->DeleteLocalRef(type);
  return Check() ? method : nullptr;
}

bool JavaCalls::HasMethod(jobject object, const char* name,
                          const char* descriptor) {
  return status_.ok() &&
         JavaCalls(jni_).FindMethod(object, name, descriptor) != nullptr;
}

jvalue JavaCalls::Call(jobject object, const char* name, const char* descriptor,
                       ...) {
  jvalue result{.j = 0};
  jmethodID method = FindMethod(object, name, descriptor);
  if (method == nullptr) return result;
  va_list arguments;
  va_start(arguments, descriptor);
  switch (ResultType(descriptor)) {
    case 'V':
      jni_->CallVoidMethodV(object, method, arguments);
      break;
    case 'Z':
      result.z = jni_->CallBooleanMethodV(object, method, arguments);
      break;
    case 'J':
      result.j = jni_->CallLongMethodV(object, method, arguments);
      break;
    default:
      result.l = jni_->CallObjectMethodV(object, method, arguments);
  }
  va_end(arguments);
  return Check() ? result : jvalue{.j = 0};
}

jvalue JavaCalls::CallStatic(const char* class_name, const char* name,
                             const char* descriptor, ...) {
  jvalue result{.j = 0};
  jclass type = FindClass(class_name);
  if (type == nullptr) return result;
  jmethodID method = jni_->GetStaticMethodID(type, name, descriptor);
  if (!Check()) return result;
  va_list arguments;
  va_start(arguments, descriptor);
  if (ResultType(descriptor) == 'V') {
    jni_->CallStaticVoidMethodV(type, method, arguments);
  } else if (ResultType(descriptor) == 'Z') {
    result.z = jni_->CallStaticBooleanMethodV(type, method, arguments);
  } else if (ResultType(descriptor) == 'J') {
    result.j = jni_->CallStaticLongMethodV(type, method, arguments);
  } else {
    result.l = jni_->CallStaticObjectMethodV(type, method, arguments);
  }
  va_end(arguments);
  return Check() ? result : jvalue{.j = 0};
}

jobject JavaCalls::New(const char* class_name, const char* descriptor, ...) {
  jclass type = FindClass(class_name);
  if (type == nullptr) return nullptr;
  jmethodID constructor = jni_->GetMethodID(type, "<init>", descriptor);
  if (!Check()) return nullptr;
  va_list arguments;
  va_start(arguments, descriptor);
  jobject object = jni_->NewObjectV(type, constructor, arguments);
  va_end(arguments);
  return Check() ? object : nullptr;
}

jobject JavaCalls::Field(jobject object, const char* name,
                         const char* descriptor) {
  if (!status_.ok() || object == nullptr) return nullptr;
  jfieldID field =
      jni_->GetFieldID(jni_->GetObjectClass(object), name, descriptor);
  return Check() ? jni_->GetObjectField(object, field) : nullptr;
}

jobject JavaCalls::NewString(std::string_view text) {
  // JNI's own functions take modified UTF-8, and only if it is valid.
  if (!status_.ok()) return nullptr;
  const auto size = static_cast<jsize>(text.size());
  jbyteArray bytes = jni_->NewByteArray(size);
  if (!Check()) return nullptr;
  jni_->SetByteArrayRegion(bytes, 0, size,
                           reinterpret_cast<const jbyte*>(text.data()));
  if (!Check()) return nullptr;
  jstring charset = jni_->NewStringUTF("UTF-8");
  if (!Check()) return nullptr;
  return New("java/lang/String", "([BLjava/lang/String;)V", bytes, charset);
}

std::string JavaCalls::ToString(jobject object) {
  const LocalFrame frame(jni_);
  jobject text = Call(object, "toString", "()Ljava/lang/String;").l;
  auto* const bytes = static_cast<jbyteArray>(
      Call(text, "getBytes", "(Ljava/lang/String;)[B", NewString("UTF-8")).l);
  if (bytes == nullptr) return "";
  std::string result(jni_->GetArrayLength(bytes), '\0');
  jni_->GetByteArrayRegion(bytes, 0, static_cast<jsize>(result.size()),
                           reinterpret_cast<jbyte*>(result.data()));
  return Check() ? result : "";
}

void JavaCalls::ForEach(jobject collection,
                        absl::FunctionRef<void(jobject)> visit) {
  jobject iterator = Call(collection, "iterator", "()Ljava/util/Iterator;").l;
  while (Call(iterator, "hasNext", "()Z").z != 0) {
    const LocalFrame frame(jni_, kLocalReferences);
    jobject element = Call(iterator, "next", "()Ljava/lang/Object;").l;
    if (status_.ok()) visit(element);
  }
}

void JavaCalls::Synchronized(jobject object, absl::FunctionRef<void()> body) {
  if (!status_.ok()) return;
  if (object == nullptr || jni_->MonitorEnter(object) != JNI_OK) {
    Check();
    status_.Update(absl::FailedPreconditionError("cannot enter a monitor"));
    return;
  }
  const absl::Cleanup exit = [&] { jni_->MonitorExit(object); };
  body();
}

}  // namespace jfrw::jvm
