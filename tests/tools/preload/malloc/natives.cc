// The native methods of Natives.java.
#include <jni.h>

#include <cstdlib>

namespace {

void* volatile last_block;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): JNI's names.
extern "C" {

[[gnu::noinline]] void CopyHeader(jint bytes) {
  last_block = std::malloc(bytes);
}

JNIEXPORT void JNICALL Java_Natives_leak(JNIEnv*, jclass, jint bytes) {
  CopyHeader(bytes);
  last_block = nullptr;
}

JNIEXPORT void JNICALL Java_Natives_borrow(JNIEnv*, jclass, jint bytes) {
  void* const volatile block = std::malloc(bytes);
  std::free(block);
}

// The compiler makes this a jump, so malloc returns straight to Java code.
JNIEXPORT void* JNICALL Java_Natives_allocate(JNIEnv*, jclass, jint bytes) {
  return std::malloc(bytes);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
