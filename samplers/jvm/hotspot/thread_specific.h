#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_THREAD_SPECIFIC_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_THREAD_SPECIFIC_H_

#include <pthread.h>
#include <sys/types.h>

#include <cstdint>
#include <optional>

namespace jfrw::jvm {

// pthread_getspecific() for another thread, by its id in the kernel.
//
// glibc gives the kernel the head of each thread's list of robust mutexes. That
// head is in the thread's descriptor, as is the table of its keys' values.
class ThreadSpecific {
 public:
  // The calling thread's value for `key` is not null. Nothing unless Of() finds
  // that value, as with another C library.
  static std::optional<ThreadSpecific> Create(pthread_key_t key);

  // One system call. Nothing if the thread has not begun to run, or has exited.
  // Only inside Guarded().
  std::optional<uintptr_t> Of(pid_t thread) const noexcept;

 private:
  ThreadSpecific(pthread_key_t key, intptr_t table)
      : key_(key), table_(table) {}

  pthread_key_t key_;
  intptr_t table_;  // From the head of the list.
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_HOTSPOT_THREAD_SPECIFIC_H_
