// Flushes the recorders that a program leaves running when it exits.
#ifndef JFRW_JFRW_AT_EXIT_H_
#define JFRW_JFRW_AT_EXIT_H_

#include "jfrw/boundary.h"

namespace jfrw::c {

void FlushAtExit(jfrw_recorder& recorder);
// Waits for such a flush that is under way.
void CancelFlushAtExit(jfrw_recorder& recorder) noexcept;

// Whether `context` was in a frame that has returned, as that of main() may
// have by the time of that flush. Async-signal-safe.
bool IsGone(const void* context) noexcept;

}  // namespace jfrw::c

#endif  // JFRW_JFRW_AT_EXIT_H_
