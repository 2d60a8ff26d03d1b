// Follows the program's threads from start to end.
#ifndef JFRW_TOOLS_PRELOAD_THREADS_H_
#define JFRW_TOOLS_PRELOAD_THREADS_H_

namespace jfrw::preload {

// For the thread that loads the library.
void AdoptMainThread();

// For the only thread of a forked child.
void AdoptForkedThread();

}  // namespace jfrw::preload

#endif  // JFRW_TOOLS_PRELOAD_THREADS_H_
