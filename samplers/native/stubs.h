// The code that linkers, the C library and the kernel add to a program, often
// without unwind rules.
#ifndef JFRW_SAMPLERS_NATIVE_STUBS_H_
#define JFRW_SAMPLERS_NATIVE_STUBS_H_

#include <cstdint>

#include "samplers/native/cursor.h"
#include "samplers/native/frame_program.h"

namespace jfrw::native {

// The rule for a cursor in one of those, or kNone. Async-signal-safe.
UnwindRule RuleOfStub(const Cursor& cursor) noexcept;

// Where the PLT entry at `address` jumps, or 0 if it is no such entry.
uintptr_t TargetOfStub(uintptr_t address) noexcept;

// Whether that target leads to the loader, as it does until the first call.
bool IsLazyBinding(uintptr_t target) noexcept;

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_STUBS_H_
