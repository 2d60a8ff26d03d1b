#ifndef JFRW_RECORDER_CURRENT_THREAD_H_
#define JFRW_RECORDER_CURRENT_THREAD_H_

#include <sys/types.h>

#include "recorder/types.h"

namespace jfrw {

// Gives the calling OS thread an identity for its events and samples, in every
// recorder. Cheap enough for each switch between green threads. `thread` and
// its text must stay unchanged until the next call. If it is not virtual and
// its `os_id` is 0, the calling thread's is used.
//
// Null goes back to the kernel's name for the thread, and reads that afresh.
// Not async-signal-safe, though a signal may interrupt it.
void SetCurrentThread(const Thread* thread) noexcept;

// What SetCurrentThread() was last given on this thread. Async-signal-safe.
const Thread* CurrentThread() noexcept;

namespace internal {

// Whether CurrentThread() is not null on `thread`. Async-signal-safe.
bool HasSetIdentity(pid_t thread) noexcept;

}  // namespace internal

}  // namespace jfrw

#endif  // JFRW_RECORDER_CURRENT_THREAD_H_
