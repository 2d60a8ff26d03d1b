#include <cstdint>

#include "samplers/native/caller.h"
#include "samplers/native/go_frames.h"

namespace jfrw::native {
namespace {

using Result = Unwinder::Result;

// A Go function that switches stacks keeps its frame pointer on the first one.
// It clears that if the goroutine may go on without this thread.
Result LeaveGoStackSwitch(const GoFunction& function, Cursor& cursor) {
  if (cursor.fp == 0) return Result::kRoot;
  if (function.frame_bytes == 0) return Result::kStuck;
  cursor.sp = cursor.fp;
  return Unwinder::Apply(kFramePointerRule, cursor);
}

// Whether an interrupted function is at its first or last instructions, where
// it is on its caller's stack and has no frame pointer.
bool IsEnteringOrLeaving(const GoFunction& function, const Cursor& cursor) {
  constexpr uint8_t kRet = 0xC3;
  if (cursor.context == nullptr) return false;
  return cursor.pc - function.start <= 1 ||
         *reinterpret_cast<const uint8_t*>(cursor.pc) == kRet;
}

}  // namespace

Result LeaveGoFunction(const GoFunction& function, Cursor& cursor) noexcept {
  if (function.is_root) return Result::kRoot;
  if (function.switches_stack && !IsEnteringOrLeaving(function, cursor))
    return LeaveGoStackSwitch(function, cursor);
  UnwindRule rule = kFramePointerRule;
  rule.base = kRsp;
  rule.offset = function.frame_bytes + 8;
  if (function.frame_bytes == 0) rule.fp = UnwindRule::kUnchanged;
  const Result result = Unwinder::Apply(rule, cursor);
  // Go's signal handler fakes calls of these, from an instruction that has not
  // run, so the address is not one after a call.
  if (function.name == "runtime.asyncPreempt" ||
      function.name == "runtime.sigpanic") {
    ++cursor.pc;
  }
  return result;
}

}  // namespace jfrw::native
