#include "tools/preload/locks.h"

#include <sched.h>

#include <atomic>
#include <cerrno>
#include <string_view>

#include "clocks/posix_clock.h"
#include "tools/preload/interpose.h"
#include "tools/preload/libc.h"

namespace jfrw::preload {
namespace {

using Mutex = pthread_mutex_t;
using RwLock = pthread_rwlock_t;
using Deadline = const timespec*;

constinit std::atomic<LockWaits*> watcher{nullptr};

// Keeps a thread from coming back here. Unlike `in_own_code`, it lets a signal
// handler finish the recording.
[[gnu::tls_model("initial-exec")]] constinit thread_local bool busy = false;

// A function that we hide. Next() will not do: looking up may allocate, and the
// allocator may lock, even before our constructor has run.
template <typename Lock, typename... Limit>
struct Hidden {
  using Function = int (*)(Lock*, Limit...) noexcept;

  Function LookUp() noexcept {
    const internal::KeepErrno keep_errno;
    busy = true;
    function = reinterpret_cast<Function>(dlsym(RTLD_NEXT, name));
    busy = false;
    return function;
  }

  [[gnu::noinline]] int CallFirst(Lock* lock, Limit... limit) noexcept {
    if (!busy) {
      const Function found = LookUp();
      return found != nullptr ? found(lock, limit...) : ENOSYS;
    }
    int result = 0;
    while ((result = try_lock(lock)) == EBUSY) sched_yield();
    return result;
  }

  const char* name;
  int (*try_lock)(Lock*) noexcept(kLocksAreNoexcept);
  // For a function without a deadline, the same with one.
  const std::atomic<int (*)(Lock*, Deadline) noexcept>* timed = nullptr;
  std::atomic<Function> function{nullptr};
};

constinit Hidden<Mutex, Deadline> mutex_timed{"pthread_mutex_timedlock",
                                              pthread_mutex_trylock};
constinit Hidden<Mutex> mutex_lock{"pthread_mutex_lock", pthread_mutex_trylock,
                                   &mutex_timed.function};
constinit Hidden<Mutex, clockid_t, Deadline> mutex_clock{
    "pthread_mutex_clocklock", pthread_mutex_trylock};
constinit Hidden<RwLock, Deadline> read_timed{"pthread_rwlock_timedrdlock",
                                              pthread_rwlock_tryrdlock};
constinit Hidden<RwLock> read_lock{
    "pthread_rwlock_rdlock", pthread_rwlock_tryrdlock, &read_timed.function};
constinit Hidden<RwLock, clockid_t, Deadline> read_clock{
    "pthread_rwlock_clockrdlock", pthread_rwlock_tryrdlock};
constinit Hidden<RwLock, Deadline> write_timed{"pthread_rwlock_timedwrlock",
                                               pthread_rwlock_trywrlock};
constinit Hidden<RwLock> write_lock{
    "pthread_rwlock_wrlock", pthread_rwlock_trywrlock, &write_timed.function};
constinit Hidden<RwLock, clockid_t, Deadline> write_clock{
    "pthread_rwlock_clockwrlock", pthread_rwlock_trywrlock};

constinit bool may_try_rwlocks = false;

bool MayTry(const Mutex* /*mutex*/) { return true; }
bool MayTry(const RwLock* /*lock*/) { return may_try_rwlocks; }

// Later, dlsym could wait for a dlopen that waits for the caller.
[[gnu::constructor]] void LookUpAll() {
  may_try_rwlocks = MayTryRwLocks();
  [](auto&... each) { (each.LookUp(), ...); }(
      mutex_lock, mutex_timed, mutex_clock, read_lock, read_timed, read_clock,
      write_lock, write_timed, write_clock);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps it for each thread.
  dlerror();  // musl, and glibc before 2.30, lack some.
}

bool MustNotTry(const Mutex* mutex) { return IsUnsafeToTry(mutex); }
bool MustNotTry(const RwLock* /*lock*/) { return false; }

const char* ClassOf(const Mutex* /*mutex*/) { return "pthread_mutex_t"; }
const char* ClassOf(const RwLock* /*lock*/) { return "pthread_rwlock_t"; }

// glibc may refuse a bad limit even if the lock is free.
bool IsValid() { return true; }
bool IsValid(Deadline deadline) {
  return deadline->tv_nsec >= 0 && deadline->tv_nsec < 1'000'000'000;
}
bool IsValid(clockid_t clock, Deadline deadline) {
  return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) &&
         IsValid(deadline);
}

// Blocks for a short time, without the work of making the wait visible. Returns
// ETIMEDOUT if the wait goes on, as it does at once for a call with a deadline.
template <typename Lock, typename... Limit>
int BlockBriefly(const Hidden<Lock, Limit...>& hidden, Lock* lock) noexcept {
  const auto block = hidden.timed == nullptr ? nullptr : hidden.timed->load();
  if (block == nullptr) return ETIMEDOUT;
  constexpr int64_t kPatienceNanos = 10'000'000;
  const timespec deadline = internal::ToTimespec(
      internal::ReadNanos(CLOCK_REALTIME) + kPatienceNanos);
  return block(lock, &deadline);
}

// Inlined, so that one frame lies between the program and LockWaits. It has no
// destructors, for a thread that is cancelled or exits while it is blocked.
template <typename Lock, typename... Limit>
[[gnu::always_inline]] inline int Acquire(Hidden<Lock, Limit...>& hidden,
                                          Lock* lock, Limit... limit) noexcept {
  const auto block = hidden.function.load(std::memory_order_relaxed);
  if (block == nullptr) return hidden.CallFirst(lock, limit...);
  LockWaits* const waits = watcher.load(std::memory_order_acquire);
  if (waits == nullptr || in_own_code || busy || !IsValid(limit...) ||
      !MayTry(lock))
    return block(lock, limit...);
  if (MustNotTry(lock)) {
    const pid_t holder = OwnerOf(lock);
    if (holder == 0 || holder == internal::CurrentThreadId())
      return block(lock, limit...);
  } else if (const int tried = hidden.try_lock(lock); tried != EBUSY) {
    return tried;
  }
  LockWaits::Wait wait{.lock = reinterpret_cast<uintptr_t>(lock),
                       .class_name = ClassOf(lock),
                       .owner = OwnerOf(lock)};
  if (!waits->IsInOwningProcess()) return block(lock, limit...);

  busy = true;
  const bool is_likely_recorded = waits->Begin(wait);
  busy = false;
  int result = is_likely_recorded ? ETIMEDOUT : BlockBriefly(hidden, lock);
  if (result == ETIMEDOUT) {
    busy = true;
    waits->MakeVisible(wait);
    busy = false;
    result = block(lock, limit...);
  }
  busy = true;
  waits->End(wait, result == 0 || result == ETIMEDOUT || result == EOWNERDEAD);
  busy = false;
  return result;
}

}  // namespace

void WatchLocks(LockWaits* waits) { watcher.store(waits); }

// NOLINTBEGIN(readability-*): libc's names.

JFRW_INTERPOSE int pthread_mutex_lock(Mutex* mutex) noexcept {
  return Acquire(mutex_lock, mutex);
}

JFRW_INTERPOSE int pthread_mutex_timedlock(Mutex* mutex,
                                           Deadline deadline) noexcept {
  return Acquire(mutex_timed, mutex, deadline);
}

JFRW_INTERPOSE int pthread_mutex_clocklock(Mutex* mutex, clockid_t clock,
                                           Deadline deadline) noexcept {
  return Acquire(mutex_clock, mutex, clock, deadline);
}

JFRW_INTERPOSE int pthread_rwlock_rdlock(RwLock* lock) noexcept {
  return Acquire(read_lock, lock);
}

JFRW_INTERPOSE int pthread_rwlock_timedrdlock(RwLock* lock,
                                              Deadline deadline) noexcept {
  return Acquire(read_timed, lock, deadline);
}

JFRW_INTERPOSE int pthread_rwlock_clockrdlock(RwLock* lock, clockid_t clock,
                                              Deadline deadline) noexcept {
  return Acquire(read_clock, lock, clock, deadline);
}

JFRW_INTERPOSE int pthread_rwlock_wrlock(RwLock* lock) noexcept {
  return Acquire(write_lock, lock);
}

JFRW_INTERPOSE int pthread_rwlock_timedwrlock(RwLock* lock,
                                              Deadline deadline) noexcept {
  return Acquire(write_timed, lock, deadline);
}

JFRW_INTERPOSE int pthread_rwlock_clockwrlock(RwLock* lock, clockid_t clock,
                                              Deadline deadline) noexcept {
  return Acquire(write_clock, lock, clock, deadline);
}

// NOLINTEND(readability-*)

}  // namespace jfrw::preload
