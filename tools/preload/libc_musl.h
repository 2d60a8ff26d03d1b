#ifndef JFRW_TOOLS_PRELOAD_LIBC_MUSL_H_
#define JFRW_TOOLS_PRELOAD_LIBC_MUSL_H_

#include <linux/futex.h>
#include <pthread.h>

#include <cstddef>

namespace jfrw::preload {

inline constexpr bool kLocksAreNoexcept = false;

inline bool MayTryRwLocks() { return true; }

inline bool IsUnsafeToTry(const pthread_mutex_t* /*mutex*/) { return false; }

// A mutex begins with its type and its futex. That holds a thread id unless the
// mutex is of the default type.
inline pid_t OwnerOf(const pthread_mutex_t* mutex) {
  constexpr int kTypeMask = 15;
  const int* const words = reinterpret_cast<const int*>(mutex);
  if ((__atomic_load_n(&words[0], __ATOMIC_RELAXED) & kTypeMask) == 0) return 0;
  const int owner =
      __atomic_load_n(&words[1], __ATOMIC_RELAXED) & FUTEX_TID_MASK;
  return owner == FUTEX_TID_MASK ? 0 : owner;  // It is not recoverable.
}
inline pid_t OwnerOf(const pthread_rwlock_t* /*lock*/) { return 0; }

// musl destroys a preloaded library after the program's own.
inline bool RunAfterDestructors(void (* /*function*/)(int, void*)) {
  return false;
}

// A stack may be as small as 2 KiB, which is less than the kernel's signal
// frame. One that the program has allocated stays as it is.
inline const pthread_attr_t* WithRoomForSamples(const pthread_attr_t* given,
                                                pthread_attr_t& room) {
  constexpr size_t kSmallBytes = size_t{128} << 10;
  constexpr size_t kAddedBytes = size_t{32} << 10;
  void* address = nullptr;
  size_t size = 0;
  if (given == nullptr || pthread_attr_getstack(given, &address, &size) == 0 ||
      pthread_attr_getstacksize(given, &size) != 0 || size >= kSmallBytes) {
    return given;
  }
  room = *given;  // musl's attributes own nothing.
  pthread_attr_setstacksize(&room, size + kAddedBytes);
  return &room;
}

}  // namespace jfrw::preload

#endif  // JFRW_TOOLS_PRELOAD_LIBC_MUSL_H_
