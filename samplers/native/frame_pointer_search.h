#ifndef JFRW_SAMPLERS_NATIVE_FRAME_POINTER_SEARCH_H_
#define JFRW_SAMPLERS_NATIVE_FRAME_POINTER_SEARCH_H_

#include <cstdint>

#include "samplers/native/cursor.h"
#include "samplers/native/unwinder.h"

namespace jfrw::native {

enum class Recovery : uint8_t {
  kFound,       // The cursor has its rbp; try the step again.
  kNotNeeded,   // The frame needs no register that is unknown.
  kImpossible,  // Only the thread's registers can tell.
};

// After a step in another thread has failed, finds the frame's rbp if no callee
// has saved it.
//
// The function's instructions tell how far rbp lies above rsp. After alloca()
// or a realignment they give only a range, which may hold stale frames. Then
// each slot in it is tried, and dropped if the calls that its return addresses
// follow cannot have made those frames. Exactly one must remain.
//
// `cursor.foreign` is not null. `limit` is the stack pointer of a caller, or 0.
Recovery RecoverFramePointer(Unwinder& unwinder, Cursor& cursor,
                             uintptr_t limit = 0) noexcept;

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_FRAME_POINTER_SEARCH_H_
