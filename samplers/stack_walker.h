#ifndef JFRW_SAMPLERS_STACK_WALKER_H_
#define JFRW_SAMPLERS_STACK_WALKER_H_

#include <ucontext.h>

#include <cstddef>
#include <span>

#include "recorder/types.h"

namespace jfrw {

struct WalkResult {
  size_t depth = 0;
  // The walk ended before the thread's root, and not for want of room.
  bool failed = false;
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
};

}  // namespace jfrw

#endif  // JFRW_SAMPLERS_STACK_WALKER_H_
