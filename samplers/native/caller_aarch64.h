#ifndef JFRW_SAMPLERS_NATIVE_CALLER_AARCH64_H_
#define JFRW_SAMPLERS_NATIVE_CALLER_AARCH64_H_

#include <cstdint>

#include "samplers/native/cursor.h"
#include "samplers/native/frame_program.h"

namespace jfrw::native {

// The rule for a frame whose x29 points to its frame record: the caller's x29,
// and then the return address.
inline constexpr UnwindRule kFramePointerRule{.offset = 16,
                                              .fp = -16,
                                              .extra = -8,
                                              .base = kFp,
                                              .kind = UnwindRule::kAtLeast};

// The rule for a function that has saved nothing.
inline constexpr UnwindRule kLeafRule{.kind = UnwindRule::kOffset};

inline uintptr_t CallerRegister(UnwindRule::Saved where, uintptr_t present,
                                uintptr_t frame, Cursor& cursor) noexcept {
  if (where == UnwindRule::kUnchanged) return present;
  if (where >= UnwindRule::kInRegister)
    return cursor.Get(where - UnwindRule::kInRegister);
  uintptr_t value = 0;
  if (where == UnwindRule::kAtFp) cursor.Read(cursor.fp, value);
  if (where < 0) cursor.Read(frame + where, value);
  return value;
}

// `frame` is the rule's CFA. If it returns false, the cursor has not moved.
inline bool MoveToCaller(const UnwindRule& rule, uintptr_t frame,
                         Cursor& cursor) noexcept {
  if (cursor.sp_is_lower_bound && rule.base == kSp) {
    // x29 points to this frame's record, whose place in the frame is known.
    if (rule.fp >= 0 || rule.extra != rule.fp + 8 ||
        cursor.fp - rule.fp < frame) {
      return false;
    }
    frame = cursor.fp - rule.fp;
  }
  // Only a function whose return address is in a register can lack a frame.
  if (frame < cursor.sp || (frame == cursor.sp && rule.extra < 0) ||
      frame >> 56 != 0) {
    return false;
  }
  const uintptr_t caller =
      CallerRegister(rule.extra, cursor.extra, frame, cursor);
  if (caller == 0 || caller == kUnknownRegister) return false;
  cursor.fp = CallerRegister(rule.fp, cursor.fp, frame, cursor);
  cursor.pc = WithoutSignature(caller);
  cursor.sp = frame;
  cursor.extra = 0;
  cursor.context = nullptr;
  cursor.sp_is_lower_bound = rule.kind == UnwindRule::kAtLeast;
  return true;
}

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_CALLER_AARCH64_H_
