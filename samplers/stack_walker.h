#ifndef JFRW_SAMPLERS_STACK_WALKER_H_
#define JFRW_SAMPLERS_STACK_WALKER_H_

#include <sys/types.h>
#include <ucontext.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "recorder/types.h"

namespace jfrw {

struct WalkResult {
  size_t depth = 0;
  // The walk ended before the thread's root, and not for want of room.
  bool failed = false;
};

// Another thread of this process, where it entered the kernel and blocked.
struct SleepingThread {
  pid_t os_id = 0;
  uintptr_t pc = 0;
  uintptr_t sp = 0;
};

// Finds the frames of a thread that a sampler has interrupted.
class StackWalker {
 public:
  virtual ~StackWalker() = default;

  // Stores frames, leaf first, for the recorder's FrameResolver to name. There
  // is room for one more than the recorder keeps, so a walk that fills `frames`
  // is marked as truncated. Runs in a signal handler on the sampled thread, and
  // on many threads at once.
  virtual WalkResult Walk(const ucontext_t& context,
                          std::span<Frame> frames) noexcept = 0;

  // The same without interrupting the thread, for the wall-clock sampler. It
  // runs on a thread of the sampler's that has none of the host's descriptors.
  // `thread` may wake or exit meanwhile: the walk must survive that, and its
  // result is then ignored. If it returns nothing, the thread gets a signal.
  virtual std::optional<WalkResult> WalkSleeping(
      const SleepingThread& /*thread*/, std::span<Frame> /*frames*/) noexcept {
    return std::nullopt;
  }
};

}  // namespace jfrw

#endif  // JFRW_SAMPLERS_STACK_WALKER_H_
