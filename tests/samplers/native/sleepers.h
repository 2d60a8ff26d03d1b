// Walks a blocked thread twice: as the wall-clock sampler does, and by a
// signal.
#ifndef JFRW_TESTS_SAMPLERS_NATIVE_SLEEPERS_H_
#define JFRW_TESTS_SAMPLERS_NATIVE_SLEEPERS_H_

#include <sys/types.h>
#include <ucontext.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "recorder/frame_resolver.h"
#include "samplers/stack_walker.h"

namespace jfrw::test {

std::vector<pid_t> OtherThreads();

// Nothing unless the thread is blocked in a system call.
std::optional<SleepingThread> FindSleeping(pid_t id);

struct Walks {
  SleepingThread thread;
  // Each is "function;" for every frame, leaf first.
  std::optional<std::string> sleeping;
  std::string signalled;
  bool are_equal = false;  // In every frame, and in whether they failed.
};

// Nothing if the thread ran, or did not take the signal. `also` runs in its
// handler. One caller at a time.
std::optional<Walks> WalkBothWays(
    StackWalker& walker, FrameResolver& resolver, pid_t id,
    const std::function<void(const ucontext_t&)>& also = nullptr);

}  // namespace jfrw::test

#endif  // JFRW_TESTS_SAMPLERS_NATIVE_SLEEPERS_H_
