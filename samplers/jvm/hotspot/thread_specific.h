#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_THREAD_SPECIFIC_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_THREAD_SPECIFIC_H_

#include <pthread.h>
#include <sys/types.h>

#include <cstdint>
#include <optional>

namespace jfrw::jvm {

// pthread_getspecific() for another thread, by its id in the kernel.
class ThreadSpecific {
 public:
  // The calling thread's value for `key` is not null. Nothing unless Of() finds
  // that value, as when the C library has changed its layout.
  static std::optional<ThreadSpecific> Create(pthread_key_t key);

  // One system call. Nothing if the thread has not begun to run, or has exited.
  // Only inside Guarded().
  std::optional<uintptr_t> Of(pid_t thread) const noexcept;

 private:
  // Of fields in a thread's descriptor.
  struct Offsets {
    intptr_t table = 0;  // On glibc, from the head of the robust list.
    intptr_t id = 0;     // This and the next only on musl.
    intptr_t links = 0;
  };

  ThreadSpecific(pthread_key_t key, Offsets offsets)
      : key_(key), offsets_(offsets) {}

  pthread_key_t key_;
  Offsets offsets_;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_HOTSPOT_THREAD_SPECIFIC_H_
