// fork() copies a lock that another thread holds, and nothing then releases it.
// glibc resets those of malloc, stdio and dlopen, but not those of
// dl_iterate_phdr() and localtime_r().
#ifndef JFRW_BASE_AFTER_FORK_H_
#define JFRW_BASE_AFTER_FORK_H_

#include <ctime>

namespace jfrw::internal {

// Whether this code was loaded by an ancestor, with no exec since.
// Async-signal-safe.
bool IsForkedChild() noexcept;

// gmtime_r(), without its lock.
tm UniversalTime(time_t time);

// localtime_r(), but a forked child uses the offset from UTC that its parent
// last saw. If there is none, it calls localtime_r() on another thread, and
// uses UTC if that call blocks.
tm LocalTime(time_t time);

}  // namespace jfrw::internal

#endif  // JFRW_BASE_AFTER_FORK_H_
