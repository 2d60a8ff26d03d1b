#include "samplers/jvm/locks/park_hook.h"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <span>
#include <string_view>

#include "samplers/jvm/jvmti/class_file.h"
#include "samplers/jvm/jvmti/vm.h"

namespace jfrw::jvm {
namespace {

constinit std::atomic<ParkFunction> original{nullptr};

constinit std::atomic<ParkFunction> replacement{nullptr};
// The thread that is testing whether Park() is bound, until Park() clears it.
constinit std::atomic<JNIEnv*> probing_thread{nullptr};

void Park(JNIEnv* jni, jobject unsafe, jboolean absolute, jlong time) {
  if (probing_thread.load(std::memory_order_relaxed) == jni)
    return probing_thread.store(nullptr);
  replacement.load()(jni, unsafe, absolute, time);
}

// Used only by the one thread that binds.
constinit const JNINativeInterface_* real_functions = nullptr;
constinit bool bound = false;

jint RegisterOnlyPark(JNIEnv* jni, jclass type, const JNINativeMethod* methods,
                      jint count) {
  for (JNINativeMethod method : std::span(methods, count)) {
    if (bound || std::string_view(method.name) != "park") continue;
    original.store(reinterpret_cast<ParkFunction>(method.fnPtr));
    method.fnPtr = reinterpret_cast<void*>(&Park);
    bound = real_functions->RegisterNatives(jni, type, &method, 1) == JNI_OK;
    jni->ExceptionClear();
  }
  return JNI_OK;
}

jclass FindUnsafe(JNIEnv* jni) {
  jclass unsafe = FindClass(jni, "jdk/internal/misc/Unsafe");
  return unsafe != nullptr ? unsafe : FindClass(jni, "sun/misc/Unsafe");
}

// Calls Unsafe.park() with an absolute deadline of 0, which returns at once.
bool ReachesOurPark(JNIEnv* jni) {
  jclass type = FindUnsafe(jni);
  jmethodID park = jni->GetMethodID(type, "park", "(ZJ)V");
  jobject unsafe = park == nullptr ? nullptr : jni->AllocObject(type);
  probing_thread.store(jni);
  if (unsafe != nullptr) jni->CallVoidMethod(unsafe, park, JNI_TRUE, jlong{0});
  jni->ExceptionClear();
  return probing_thread.exchange(nullptr) == nullptr;
}

// The JVM does not export Unsafe_Park, but passes it to RegisterNatives()
// whenever Unsafe.registerNatives() runs. To intercept that call, only this
// thread's JNI function table is replaced.
void Bind(JNIEnv* jni) {
  jclass unsafe = FindUnsafe(jni);
  jmethodID register_natives =
      unsafe == nullptr
          ? nullptr
          : jni->GetStaticMethodID(unsafe, "registerNatives", "()V");
  if (register_natives == nullptr) return;
  real_functions = jni->functions;
  // An older JVM has a shorter table, and we need only its first part.
  JNINativeInterface_ intercepting{};
  std::copy_n(reinterpret_cast<const char*>(real_functions),
              offsetof(JNINativeInterface_, GetObjectRefType),
              reinterpret_cast<char*>(&intercepting));
  intercepting.RegisterNatives = RegisterOnlyPark;
  jni->functions = &intercepting;
  jni->CallStaticVoidMethod(unsafe, register_natives);
  jni->functions = real_functions;
}

}  // namespace

absl::Status HookPark(JNIEnv* jni, ParkFunction hook) {
  const LocalFrame frame(jni);
  replacement.store(hook);
  bound = bound && ReachesOurPark(jni);
  if (!bound) CallFromBootLoader(jni, [&] { Bind(jni); });
  if (bound) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "cannot rebind Unsafe.park, so java.util.concurrent locks are not "
      "recorded");
}

ParkFunction OriginalPark() { return original.load(std::memory_order_acquire); }

}  // namespace jfrw::jvm
