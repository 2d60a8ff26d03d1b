// A Go frame has its return address at sp. The caller's x29 is just below sp,
// which is where the frame's own x29 points.
#include <cstdint>
#include <optional>

#include "samplers/native/caller.h"
#include "samplers/native/code_reader.h"
#include "samplers/native/go_frames.h"

namespace jfrw::native {
namespace {

using Result = Unwinder::Result;

// On the system stack, runtime.asmcgocall keeps the goroutine and how much of
// its stack is in use, or else 0 and its earlier sp.
uintptr_t SpBeforeCgoCall(Cursor& cursor) {
  constexpr uintptr_t kStackHigh = 8;  // In a runtime.g.
  uintptr_t goroutine = 0;
  uintptr_t used = 0;
  uintptr_t high = 0;
  if (!cursor.Read(cursor.sp, goroutine) || !cursor.Read(cursor.sp + 8, used))
    return 0;
  if (goroutine == 0) return used;
  return cursor.Read(goroutine + kStackHigh, high) ? high - used : 0;
}

// Where a function that switches stacks has made its frame. Most keep x29.
std::optional<uintptr_t> SpOfFrame(const GoFunction& function, Cursor& cursor) {
  CodeReader code(cursor.foreign);
  const bool is_cgo_call = function.name == "runtime.asmcgocall";
  uintptr_t caller = 0;
  for (const uintptr_t sp :
       {is_cgo_call ? SpBeforeCgoCall(cursor) : 0, cursor.fp + 8, cursor.sp}) {
    if (cursor.Read(sp, caller) && code.TargetOfCall(caller) == function.start)
      return sp;
  }
  if (!is_cgo_call && cursor.Read(cursor.fp + 8, caller) &&
      code.FollowsCall(caller)) {
    return cursor.fp + 8;
  }
  return std::nullopt;
}

// C calls it, and it saves x29 and x30 at the top of its frame once it has
// saved the other registers. An interrupted one may not have either there.
UnwindRule RuleOfCrosscall(const GoFunction& function, const Cursor& cursor) {
  UnwindRule rule = kLeafRule;
  rule.offset = function.frame_bytes;
  if (cursor.extra == 0 || cursor.extra - function.start < 256) {
    rule.fp = -16;
    rule.extra = -8;
  }
  return rule;
}

// Go's signal handler fakes a call from an instruction that has not run. It
// first pushes x30, which a leaf function still needs.
void UndoInjectedCall(Cursor& cursor) {
  cursor.Read(cursor.sp, cursor.extra);
  cursor.sp += 16;
  ++cursor.pc;
}

}  // namespace

Result LeaveGoFunction(const GoFunction& function, Cursor& cursor) noexcept {
  if (function.is_root) return Result::kRoot;
  if (function.name == "crosscall2")
    return Unwinder::Apply(RuleOfCrosscall(function, cursor), cursor);
  const bool is_injected = function.name == "runtime.asyncPreempt" ||
                           function.name == "runtime.sigpanic";
  UnwindRule rule = kLeafRule;
  if (function.frame_bytes == 0) {
    // It clears x29 if the goroutine may go on without this thread.
    if (function.switches_stack && (cursor.fp == 0 || cursor.extra == 0))
      return cursor.fp == 0 ? Result::kRoot : Result::kStuck;
  } else {
    if (function.switches_stack) {
      const std::optional<uintptr_t> sp = SpOfFrame(function, cursor);
      if (!sp) return cursor.fp == 0 ? Result::kRoot : Result::kStuck;
      cursor.sp = *sp;
    } else if (cursor.sp_is_lower_bound) {
      cursor.sp = cursor.fp + 8;
    }
    cursor.sp_is_lower_bound = false;
    rule.offset = function.frame_bytes;
    rule.extra = -function.frame_bytes;
    // A prologue may not have saved x29 yet.
    if (cursor.context == nullptr || cursor.fp == cursor.sp - 8 ||
        cursor.fp == kUnknownRegister || function.switches_stack) {
      rule.fp = rule.extra - 8;
    }
  }
  const Result result = Unwinder::Apply(rule, cursor);
  if (result == Result::kMoved && is_injected) UndoInjectedCall(cursor);
  return result;
}

}  // namespace jfrw::native
