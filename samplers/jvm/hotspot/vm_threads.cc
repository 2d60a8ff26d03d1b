#include "samplers/jvm/hotspot/vm_threads.h"

#include <climits>

#include "samplers/readable.h"

namespace jfrw::jvm {
namespace {

template <typename T>
T ReadOrZero(uintptr_t address) {
  const bool readable =
      address % alignof(T) == 0 && internal::IsReadable(address);
  return readable ? *reinterpret_cast<const volatile T*>(address) : 0;
}

}  // namespace

VmThreads::VmThreads(const VmStructs& structs)
    : os_thread_(structs.Find({"JavaThread::_osthread", "Thread::_osthread"})),
      kernel_id_(structs.Find({"OSThread::_thread_id"})) {}

void VmThreads::Learn(const Vm& vm, JNIEnv* jni) {
  const LocalFrame frame(jni);
  jthread current = nullptr;
  if (vm.jvmti()->GetCurrentThread(&current) != JVMTI_ERROR_NONE) return;
  pointer_field_ = FindField(jni, "java/lang/Thread", "eetop", "J");
  if (pointer_field_ == nullptr) return;
  const auto self =
      static_cast<uintptr_t>(jni->GetLongField(current, pointer_field_));
  jni_offset_ = reinterpret_cast<uintptr_t>(jni) - self;
  jni_functions_ = jni->functions;
  for (int key = 0; self != 0 && key < PTHREAD_KEYS_MAX; ++key) {
    if (reinterpret_cast<uintptr_t>(pthread_getspecific(key)) == self) {
      return key_.store(key, std::memory_order_release);
    }
  }
}

pid_t VmThreads::KernelId(JNIEnv* jni, jthread thread) const {
  if (pointer_field_ == nullptr || !os_thread_ || !kernel_id_) return 0;
  const jlong pointer = jni->GetLongField(thread, pointer_field_);
  if (pointer == 0) return 0;
  const auto os_thread = ReadOrZero<uintptr_t>(pointer + os_thread_->offset);
  const auto id = ReadOrZero<pid_t>(os_thread + kernel_id_->offset);
  // A thread clears the field before it frees what we have just read.
  return jni->GetLongField(thread, pointer_field_) == pointer ? id : 0;
}

}  // namespace jfrw::jvm
