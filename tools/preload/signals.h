// Keeps the sampler's signal working whatever the program does to its own.
#ifndef JFRW_TOOLS_PRELOAD_SIGNALS_H_
#define JFRW_TOOLS_PRELOAD_SIGNALS_H_

#include "absl/status/statusor.h"

namespace jfrw::preload {

// Claims the signal `wanted`, or our default if that is 0, unblocks it in this
// thread and returns it. From now on the program can neither block it nor
// remove the handler; a handler that it sets gets the signals that are not
// samples. Call it from our own code, and again in a forked child. Only the
// program's SA_ONSTACK handlers run with it blocked.
absl::StatusOr<int> ReserveSignal(int wanted);

// In the calling thread, if one is reserved.
void UnblockReservedSignal();

}  // namespace jfrw::preload

#endif  // JFRW_TOOLS_PRELOAD_SIGNALS_H_
