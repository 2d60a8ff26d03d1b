// Keeps samples from overflowing the host's alternate signal stacks. While a
// handler runs on one, the kernel puts the next signal's frame there too, with
// or without SA_ONSTACK.
#ifndef JFRW_SAMPLERS_CORE_ALTERNATE_STACKS_H_
#define JFRW_SAMPLERS_CORE_ALTERNATE_STACKS_H_

#include <ucontext.h>

#include <atomic>
#include <cstdint>

#include "samplers/core/context.h"

namespace jfrw::internal {

// Adds `signal` to the mask of every handler that has SA_ONSTACK.
void BlockInAlternateStackHandlers(int signal) noexcept;

// Whether a sampled thread of this process has ever had an alternate stack.
inline constinit std::atomic<bool> has_seen_alternate_stack{false};

// Call it in each sample's handler. Uses no stack.
[[gnu::always_inline]] inline void NoteAlternateStack(
    const ucontext_t& context) noexcept {
  if (context.uc_stack.ss_size != 0 && !has_seen_alternate_stack.load())
    has_seen_alternate_stack.store(true);
}

// Whether the handler that was given `context` has enough stack left for a
// sample. Only an alternate stack has known bounds. Uses no stack itself.
[[gnu::always_inline]] inline bool HasRoomForSample(
    const ucontext_t& context) noexcept {
  constexpr uintptr_t kHandlerBytes = 3 << 10;
  // Inside the host's handler, also leave room for a fault of the walker.
  const uintptr_t nested_bytes = (12 << 10) + SignalFrameBytes(context);
  const auto bottom = reinterpret_cast<uintptr_t>(context.uc_stack.ss_sp);
  const uintptr_t size = context.uc_stack.ss_size;
  // The context is at the low end of the kernel's rt_sigframe.
  const uintptr_t room = reinterpret_cast<uintptr_t>(&context) - bottom;
  const bool is_nested = StackPointerOf(context) - bottom < size;
  return room >= size || room >= (is_nested ? nested_bytes : kHandlerBytes);
}

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CORE_ALTERNATE_STACKS_H_
