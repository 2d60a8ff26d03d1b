#ifndef JFRW_SAMPLERS_NATIVE_GO_FRAMES_H_
#define JFRW_SAMPLERS_NATIVE_GO_FRAMES_H_

#include "samplers/native/cursor.h"
#include "samplers/native/go_tables.h"
#include "samplers/native/unwinder.h"

namespace jfrw::native {

// Moves a cursor in `function` to its caller, which may be on another stack.
// Async-signal-safe.
Unwinder::Result LeaveGoFunction(const GoFunction& function,
                                 Cursor& cursor) noexcept;

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_GO_FRAMES_H_
