// The lifecycle of this process's recording. A thread of ours starts and
// finishes it, and the program's threads only wait for that, for a limited
// time: in a signal handler or a forked child, a lock that the work needs may
// never be released.
//
// A descendant with one thread defers its session: until its first sample it
// has only a timer and that thread of ours, and no output.
#ifndef JFRW_TOOLS_PRELOAD_CONTROL_H_
#define JFRW_TOOLS_PRELOAD_CONTROL_H_

#include <sys/types.h>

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

// Lets a deferred session begin, and returns at once. Async-signal-safe, like
// the next.
void RequestOutput();
// Waits until the session has begun, or has failed to.
void AwaitOutput(std::chrono::milliseconds timeout);

// libc's fork(), at a time when no session is beginning.
pid_t ForkUnlessBeginning();

// Returns whether this call ended a recording. Async-signal-safe, and does
// nothing in the child of a vfork.
bool FinishRecording(std::chrono::seconds timeout);

// The same, for a process that is about to run another program.
bool FinishBeforeExec();

// The same, and waits until no thread of ours is left.
bool EndOwnThreads();

// Null if this process has no recording. It is never destroyed.
internal::ThreadRegistry* CurrentThreadRegistry();

}  // namespace jfrw::preload

#endif  // JFRW_TOOLS_PRELOAD_CONTROL_H_
