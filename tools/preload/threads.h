// Tracks the start and exit of the program's threads.
#ifndef JFRW_TOOLS_PRELOAD_THREADS_H_
#define JFRW_TOOLS_PRELOAD_THREADS_H_

namespace jfrw::preload {

// For the thread that loads the library.
void AdoptMainThread();

// For the only thread of a forked child.
void AdoptForkedThread();

// Whether the program has started no other thread that is still running.
bool IsOnlyProgramThread();

}  // namespace jfrw::preload

#endif  // JFRW_TOOLS_PRELOAD_THREADS_H_
