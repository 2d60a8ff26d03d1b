#ifndef JFRW_SAMPLERS_NATIVE_FRAME_POINTER_SEARCH_H_
#define JFRW_SAMPLERS_NATIVE_FRAME_POINTER_SEARCH_H_

#include <cstdint>

#include "samplers/native/cursor.h"
#include "samplers/native/unwinder.h"

namespace jfrw::native {

enum class Recovery : uint8_t {
  kFound,       // The cursor has them; try the step again.
  kNotNeeded,   // The frame needs no register that is unknown.
  kImpossible,  // Only the thread's registers can tell.
};

// After a step in another thread has failed, finds the registers that the frame
// needs and no callee has saved: the frame pointer, or the link register.
//
// `cursor.foreign` is not null. `limit` is the stack pointer of a caller, or 0.
Recovery RecoverFramePointer(Unwinder& unwinder, Cursor& cursor,
                             uintptr_t limit = 0) noexcept;

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_FRAME_POINTER_SEARCH_H_
