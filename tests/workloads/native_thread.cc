// The native halves of EveryThread.java, Callbacks.java and Carriers.java.

#include <jni.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <string>
#include <thread>

#include "clocks/posix_clock.h"

namespace {

// Seldom reads the CPU clock, for the reason that Cpu.java gives.
void BurnUntil(int64_t cpu_nanos) {
  using jfrw::internal::ReadNanos;
  for (int64_t left = 0;
       (left = cpu_nanos - ReadNanos(CLOCK_THREAD_CPUTIME_ID)) > 0;) {
    const int64_t end = ReadNanos(CLOCK_MONOTONIC) + left;
    while (ReadNanos(CLOCK_MONOTONIC) < end) {
      for (int i = 0; i < 20'000; ++i) asm volatile("");
    }
  }
}

}  // namespace

extern "C" JNIEXPORT void JNICALL Java_Callbacks_run(JNIEnv* jni,
                                                     jclass /*type*/) {
  JavaVM* vm = nullptr;
  jni->GetJavaVM(&vm);
  std::thread([vm] {
    pthread_setname_np(pthread_self(), "native");
    for (int64_t round = 1; round <= 200; ++round) {
      void* own = nullptr;
      vm->AttachCurrentThread(&own, nullptr);
      vm->DetachCurrentThread();
      BurnUntil(round * 5'000'000);
    }
  }).join();
}

extern "C" JNIEXPORT void JNICALL
Java_Carriers_attachNativeThread(JNIEnv* jni, jclass /*type*/) {
  static std::atomic<int> asked;
  static std::atomic<int> attached;
  if (++asked == 1) {
    JavaVM* vm = nullptr;
    jni->GetJavaVM(&vm);
    std::thread([vm] {
      for (std::string name = "first";; name = "again") {
        JavaVMAttachArgs arguments{JNI_VERSION_1_8, name.data()};
        void* own = nullptr;
        vm->AttachCurrentThreadAsDaemon(&own, &arguments);
        ++attached;
        while (asked == attached) usleep(10'000);
        vm->DetachCurrentThread();
      }
    }).detach();
  }
  while (attached != asked) usleep(1000);
}

extern "C" JNIEXPORT void JNICALL Java_EveryThread_burnOnNativeThread(
    JNIEnv* /*jni*/, jclass /*type*/, jlong nanos) {
  std::thread([nanos] {
    pthread_setname_np(pthread_self(), "native");
    BurnUntil(nanos);
  }).join();
}
