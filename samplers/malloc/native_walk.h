#ifndef JFRW_SAMPLERS_MALLOC_NATIVE_WALK_H_
#define JFRW_SAMPLERS_MALLOC_NATIVE_WALK_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "samplers/native/native_stacks.h"

namespace jfrw::internal {

// The calling thread's stack, from the frame to which `return_address` belongs.
// `frames` is not empty. Async-signal-safe.
inline WalkResult WalkNativeFrom(NativeStacks& stacks, uintptr_t return_address,
                                 std::span<Frame> frames) noexcept {
  size_t depth = 0;
  const bool is_whole = stacks.Visit(nullptr, [&](const NativeFrame& each) {
    // The placeholder that ends a failed walk has no address.
    if (depth != 0 || each.address + 1 == return_address || each.address == 0)
      frames[depth++] = each.frame;
    return depth < frames.size();
  });
  return {depth, !is_whole};
}

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_MALLOC_NATIVE_WALK_H_
