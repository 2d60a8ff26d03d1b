// Sees the program's threads block on pthread mutexes and read-write locks.
#ifndef JFRW_TOOLS_PRELOAD_LOCKS_H_
#define JFRW_TOOLS_PRELOAD_LOCKS_H_

#include "tools/preload/lock_waits.h"

namespace jfrw::preload {

// Sends waits to `waits`, which must never be destroyed, or nowhere if null.
void WatchLocks(LockWaits* waits);

}  // namespace jfrw::preload

#endif  // JFRW_TOOLS_PRELOAD_LOCKS_H_
