// The native half of EveryThread.java.

#include <jni.h>
#include <pthread.h>

#include <thread>

#include "clocks/posix_clock.h"

extern "C" JNIEXPORT void JNICALL Java_EveryThread_burnOnNativeThread(
    JNIEnv* /*jni*/, jclass /*type*/, jlong nanos) {
  std::thread([nanos] {
    pthread_setname_np(pthread_self(), "native");
    while (jfrw::internal::ReadNanos(CLOCK_THREAD_CPUTIME_ID) < nanos) {
      for (int i = 0; i < 20'000; ++i) asm volatile("");
    }
  }).join();
}
