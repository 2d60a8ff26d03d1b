#ifndef JFRW_SAMPLERS_NATIVE_CALLER_X86_64_H_
#define JFRW_SAMPLERS_NATIVE_CALLER_X86_64_H_

#include <cstdint>

#include "samplers/native/cursor.h"
#include "samplers/native/frame_program.h"

namespace jfrw::native {

// The rule for a frame of a function that keeps rbp as its frame pointer.
inline constexpr UnwindRule kFramePointerRule{.offset = 16,
                                              .fp = -16,
                                              .extra = UnwindRule::kLost,
                                              .base = kRbp,
                                              .kind = UnwindRule::kOffset};

inline uintptr_t CallerRegister(UnwindRule::Saved where, uintptr_t present,
                                uintptr_t frame, Cursor& cursor) noexcept {
  if (where == UnwindRule::kUnchanged) return present;
  uintptr_t value = 0;
  if (where == UnwindRule::kAtFp) cursor.Read(cursor.fp, value);
  if (where < 0) cursor.Read(frame + where, value);
  return value;
}

// `frame` is the rule's CFA. If it returns false, the cursor has not moved.
inline bool MoveToCaller(const UnwindRule& rule, uintptr_t frame,
                         Cursor& cursor) noexcept {
  uintptr_t caller = 0;
  if (frame <= cursor.sp || !cursor.Read(frame - 8, caller)) return false;
  cursor.extra = CallerRegister(rule.extra, cursor.extra, frame, cursor);
  cursor.fp = CallerRegister(rule.fp, cursor.fp, frame, cursor);
  cursor.pc = caller;
  cursor.sp = frame;
  cursor.context = nullptr;
  return true;
}

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_CALLER_X86_64_H_
