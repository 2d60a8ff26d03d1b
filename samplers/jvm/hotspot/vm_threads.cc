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
      kernel_id_(structs.Find({"OSThread::_thread_id"})),
      stack_base_(structs.Find({"JavaThread::_stack_base"})),
      stack_size_(structs.Find({"JavaThread::_stack_size"})) {}

VmThreads::Stack VmThreads::StackOf(uintptr_t thread) const {
  if (thread == 0 || !stack_base_ || !stack_size_) return {};
  // Another thread's object may have been freed.
  const bool is_current = thread == Current();
  const auto read = [&](int64_t offset) {
    return is_current ? *reinterpret_cast<const uintptr_t*>(thread + offset)
                      : ReadOrZero<uintptr_t>(thread + offset);
  };
  return {read(stack_base_->offset), read(stack_size_->offset)};
}

void VmThreads::FindTlsKey(const Vm& vm, JNIEnv* jni) {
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
      specific_ = ThreadSpecific::Create(key);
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
  return Of(jni, thread) == static_cast<uintptr_t>(pointer) ? id : 0;
}

}  // namespace jfrw::jvm
