// The native halves of Crossings.java, Rounds.java, Scenes.java and
// Upcalls.java.

#include <jni.h>
#include <jvmti.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <numeric>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include "clocks/posix_clock.h"

namespace {

jmethodID up_method;
JNIEnv* sorting_jni;
jclass sorting_type;
jmethodID compare_method;

void Require(jvmtiError error) {
  if (error != JVMTI_ERROR_NONE) std::abort();
}

int LineOf(jvmtiEnv* jvmti, const jvmtiFrameInfo& frame) {
  jint count = 0;
  jvmtiLineNumberEntry* table = nullptr;
  if (jvmti->GetLineNumberTable(frame.method, &count, &table) != 0) return -1;
  jvmtiLineNumberEntry best{-1, -1};
  for (const jvmtiLineNumberEntry& entry : std::span(table, count)) {
    if (entry.start_location <= frame.location &&
        entry.start_location > best.start_location) {
      best = entry;
    }
  }
  return best.line_number;
}

// Prints "SCENE CLASS METHOD DESCRIPTOR BCI LINE" for each frame.
void PrintStack(JNIEnv* jni, const char* scene) {
  JavaVM* vm = nullptr;
  jvmtiEnv* jvmti = nullptr;
  jni->GetJavaVM(&vm);
  vm->GetEnv(reinterpret_cast<void**>(&jvmti), JVMTI_VERSION_1_2);
  const jvmtiCapabilities wanted{.can_get_line_numbers = 1};
  Require(jvmti->AddCapabilities(&wanted));
  std::vector<jvmtiFrameInfo> frames(200);
  jint count = 0;
  Require(jvmti->GetStackTrace(nullptr, 0, 200, frames.data(), &count));
  for (const jvmtiFrameInfo& frame : std::span(frames).first(count)) {
    jclass type = nullptr;
    char* signature = nullptr;
    char* name = nullptr;
    char* descriptor = nullptr;
    Require(jvmti->GetMethodDeclaringClass(frame.method, &type));
    Require(jvmti->GetClassSignature(type, &signature, nullptr));
    Require(jvmti->GetMethodName(frame.method, &name, &descriptor, nullptr));
    std::printf("%s %s %s %s %d %d\n", scene, signature, name, descriptor,
                static_cast<int>(frame.location), LineOf(jvmti, frame));
  }
  std::fflush(stdout);
}

}  // namespace

// Calls its argument, with no unwind rules and no frame pointer.
#ifdef __aarch64__
#define JFRW_CALL_ARGUMENT \
  "stp x29, x30, [sp, #-16]!; mov x29, #0; blr x0; ldp x29, x30, [sp], #16"
#else
#define JFRW_CALL_ARGUMENT "push %rbp; xor %ebp, %ebp; call *%rdi; pop %rbp"
#endif
asm(R"(
  .pushsection .text
  .balign 4
  .globl CallWithoutCfi
  .type CallWithoutCfi, @function
CallWithoutCfi:
)" JFRW_CALL_ARGUMENT R"(
  ret
  .size CallWithoutCfi, . - CallWithoutCfi
  .popsection
)");

// The barriers after calls keep these functions on the stack.
extern "C" {

JNIEXPORT jlong JNICALL Java_Crossings_down(JNIEnv* jni, jclass type, jlong x) {
  return jni->CallStaticLongMethod(type, up_method, x) + 1;
}

JNIEXPORT void JNICALL Java_Rounds_bind(JNIEnv* jni, jclass /*type*/,
                                        jclass crossings) {
  char name[] = "down";
  char descriptor[] = "(J)J";
  const JNINativeMethod down{name, descriptor,
                             reinterpret_cast<void*>(Java_Crossings_down)};
  jni->RegisterNatives(crossings, &down, 1);
  up_method = jni->GetStaticMethodID(crossings, "up", descriptor);
}

// A fault may show at one instruction only. So this copies the agent's timer
// for the thread onto a clock that does not wait for the tick.
JNIEXPORT void JNICALL Java_Rounds_sampleDensely(JNIEnv* /*jni*/,
                                                 jclass /*type*/) {
  std::ifstream timers("/proc/self/timers");
  sigevent event{.sigev_notify = SIGEV_THREAD_ID};
  event._sigev_un._tid = static_cast<pid_t>(syscall(SYS_gettid));
  const std::string ours =
      "notify: signal/tid." + std::to_string(event._sigev_un._tid);
  for (std::string line; std::getline(timers, line) && line != ours;) {
    std::istringstream in(line);
    std::string key;
    char slash = 0;
    if (in >> key && key == "signal:")
      in >> event.sigev_signo >> slash >> event.sigev_value.sival_ptr;
  }
  const itimerspec often{{0, 100'000}, {0, 100'000}};
  timer_t timer{};
  if (!timers || timer_create(CLOCK_MONOTONIC, &event, &timer) != 0 ||
      timer_settime(timer, 0, &often, nullptr) != 0) {
    std::perror("cannot copy the agent's timer from /proc/self/timers");
    std::abort();
  }
}

JNIEXPORT void JNICALL Java_Scenes_witness(JNIEnv* jni, jclass /*type*/,
                                           jstring scene, jlong nanos) {
  using jfrw::internal::ReadNanos;
  if (nanos == 0) return;
  PrintStack(jni, jni->GetStringUTFChars(scene, nullptr));
  // Seldom reads the CPU clock, for the reason that Cpu.java gives.
  const jlong goal = ReadNanos(CLOCK_THREAD_CPUTIME_ID) + nanos;
  for (jlong left = nanos; left > 0;
       left = goal - ReadNanos(CLOCK_THREAD_CPUTIME_ID)) {
    const jlong end = ReadNanos(CLOCK_MONOTONIC) + left;
    while (ReadNanos(CLOCK_MONOTONIC) < end) {
      for (int i = 0; i < 20'000; ++i) asm volatile("");
    }
  }
}

JNIEXPORT void JNICALL Java_Scenes_viaNative(JNIEnv* jni, jobject scene,
                                             jint levels, jlong nanos) {
  static auto* const kTurn =
      jni->GetMethodID(jni->GetObjectClass(scene), "turn", "(IJ)V");
  jni->CallVoidMethod(scene, kTurn, levels, nanos);
  asm volatile("");
}

JNIEXPORT int CompareInJava(const void* a, const void* b) {
  const int order = sorting_jni->CallStaticIntMethod(
      sorting_type, compare_method, *static_cast<const int*>(a),
      *static_cast<const int*>(b));
  asm volatile("");
  return order;
}

JNIEXPORT void JNICALL Java_Scenes_sort(JNIEnv* jni, jclass type) {
  sorting_jni = jni;
  sorting_type = type;
  compare_method = jni->GetStaticMethodID(type, "compare", "(II)I");
  std::vector<int> numbers(500);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::qsort(numbers.data(), numbers.size(), sizeof(int), CompareInJava);
}

}  // extern "C"
