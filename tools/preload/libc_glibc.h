#ifndef JFRW_TOOLS_PRELOAD_LIBC_GLIBC_H_
#define JFRW_TOOLS_PRELOAD_LIBC_GLIBC_H_

#include <gnu/libc-version.h>
#include <linux/futex.h>
#include <pthread.h>

#include <cstdlib>
#include <cstring>

namespace jfrw::preload {

// Whether the library declares its lock functions so.
inline constexpr bool kLocksAreNoexcept = true;

// In glibc 2.25 to 2.28, a try-lock of these can lose a wakeup (bug 23844).
inline bool MayTryRwLocks() {
  return strverscmp(gnu_get_libc_version(), "2.25") < 0 ||
         strverscmp(gnu_get_libc_version(), "2.29") >= 0;
}

inline int Peek(const int& field) {
  return __atomic_load_n(&field, __ATOMIC_RELAXED);
}

// glibc's try-lock leaves an unrecoverable robust mutex locked for ever.
inline bool IsUnsafeToTry(const pthread_mutex_t* mutex) {
  constexpr int kRobustKind = 16;
  return (Peek(mutex->__data.__kind) & kRobustKind) != 0;
}

// The holder's thread id, or 0 if there is none or the lock does not say.
inline pid_t OwnerOf(const pthread_mutex_t* mutex) {
  return IsUnsafeToTry(mutex) ? Peek(mutex->__data.__lock) & FUTEX_TID_MASK
                              : Peek(mutex->__data.__owner);
}
inline pid_t OwnerOf(const pthread_rwlock_t* lock) {
  // `__writer` became `__cur_writer` in glibc 2.25, and kept its place.
  return Peek(reinterpret_cast<const int*>(lock)[6]);
}

// In our destructor, leaves `function` to run after those of the program's
// libraries. False if it will not be run.
inline bool RunAfterDestructors(void (*function)(int, void*)) {
  return on_exit(function, nullptr) == 0;
}

// The attributes for a thread of the program, with a stack on which a sample
// fits. They may be put in `room`. glibc's smallest stack is large enough.
inline const pthread_attr_t* WithRoomForSamples(const pthread_attr_t* given,
                                                pthread_attr_t& /*room*/) {
  return given;
}

}  // namespace jfrw::preload

#endif  // JFRW_TOOLS_PRELOAD_LIBC_GLIBC_H_
