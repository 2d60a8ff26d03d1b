// Unwinds musl, which is built without .eh_frame. Everything here is
// async-signal-safe.
#ifndef JFRW_SAMPLERS_NATIVE_MUSL_FRAMES_H_
#define JFRW_SAMPLERS_NATIVE_MUSL_FRAMES_H_

#include <cstdint>

#include "samplers/native/cursor.h"
#include "samplers/native/frame_program.h"
#include "samplers/native/modules.h"

namespace jfrw::native {

// The rule for a frame in `module` that has no .eh_frame. kNone unless that
// module is the C library.
UnwindRule RuleInMusl(const Modules& modules, uint32_t module,
                      Cursor& cursor) noexcept;

// The rule for a frame that InferRule() cannot leave, since its function never
// returns: a thread's first, for one. Otherwise kNone. `code` is musl's, and
// holds the cursor. Each processor has its own.
UnwindRule RuleWithoutReturn(Extent code, const Cursor& cursor) noexcept;

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_MUSL_FRAMES_H_
