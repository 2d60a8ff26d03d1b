// The lifecycle of this process's recording. A thread of ours starts and
// finishes it, and the program's threads only wait for that, for a limited
// time: in a signal handler or a forked child, a lock that the work needs may
// never be released.
#ifndef JFRW_TOOLS_PRELOAD_CONTROL_H_
#define JFRW_TOOLS_PRELOAD_CONTROL_H_

#include <chrono>

#include "samplers/core/thread_registry.h"

namespace jfrw::preload {

// For a caller that is likely to be a signal handler or a forked child.
inline constexpr std::chrono::seconds kShortTimeout{2};
inline constexpr std::chrono::seconds kLongTimeout{30};

// Ends the process with status 1 if the options are invalid and not inherited.
void StartAtLoad();
void StartInForkedChild();
// Starts a new recording, under new output names, if the program continues
// after one was finished, as after a failed exec.
void StartAgain();

// Returns whether this call ended a recording. Async-signal-safe, and does
// nothing in the child of a vfork.
bool FinishRecording(std::chrono::seconds timeout);

// The same, and waits until no thread of ours is left.
bool EndOwnThreads();

// Null if this process has no recording. It is never destroyed.
internal::ThreadRegistry* CurrentThreadRegistry();

}  // namespace jfrw::preload

#endif  // JFRW_TOOLS_PRELOAD_CONTROL_H_
