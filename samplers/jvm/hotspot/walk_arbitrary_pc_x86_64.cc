// Unwinds the frames that HotSpot does not describe: code that was interrupted,
// or that called a helper which the JVM never expects to be walked through.

#include <algorithm>
#include <cstring>

#include "samplers/jvm/hotspot/lookahead_x86_64.h"
#include "samplers/jvm/hotspot/walk.h"

namespace jfrw::jvm {

namespace {

using Event = Lookahead::Event;

// The caller's rbp, for a frame that ends at `sp` and may not have saved it.
uintptr_t FindUnsavedRbp(const CodeCache& code, const native::Cursor& cursor,
                         const CodeBlob& blob, uintptr_t sp,
                         Lookahead& ahead) noexcept {
  const uintptr_t in_frame = ahead.Word(sp - 16);
  // A compiled caller is unwound by its frame size, and needs no rbp.
  const CodeBlob caller = code.Find(ahead.Word(sp - 8));
  if (caller && caller.IsNmethod()) return in_frame;
  // If the method has not touched rbp, it still points into the callers'
  // frames.
  const uintptr_t rbp = ahead.Get(Lookahead::kRbp);
  if (rbp >= sp && cursor.readable.Holds(rbp)) return rbp;
  // Otherwise it is saved in the frame by the next safepoint, or restored by
  // the return.
  for (;;) {
    ahead.ResetUnchangedSteps();
    const Event event = ahead.Run();
    if (event == Event::kReturn) return ahead.Get(Lookahead::kRbp);
    if (event == Event::kCall ? blob.FindPcDescAtOrAfter(ahead.pc()).exact
                              : event != Event::kStackPointerUnchanged) {
      return ahead.Word(sp - 16);
    }
  }
}

}  // namespace

std::optional<Walk::Next> Walk::UnwindInterpreterAtArbitraryPc() noexcept {
  Lookahead ahead(cursor_, tools_.code.interpreter(), 24);
  const Event event = ahead.Run();
  const uintptr_t sp = ahead.Get(Lookahead::kRsp);
  const uintptr_t sender_sp = ahead.Get(Lookahead::kR13);
  const bool interrupted = cursor_.context != nullptr;
  // At a method's entry, before its frame is pushed, rbx has the Method*. One
  // path pushes the frame. The other throws StackOverflowError, with rsp
  // restored to the caller's. Any other jump out of the interpreter is from a
  // complete frame, for an exception.
  const bool overflows = event == Event::kJumpOut && sp + 8 == sender_sp;
  if (interrupted && (event == Event::kEnter || overflows)) {
    const bool entered = event == Event::kEnter;
    const uintptr_t pc = ahead.Word(entered ? sp + 8 : sp);
    if (tools_.code.Holds(pc) && AddCallee(cursor_.Get(native::kRbx))) {
      return MoveTo(pc, sender_sp, entered ? ahead.Word(sp) : cursor_.fp, true);
    }
  }
  // The frame has been popped, or this intrinsic never had one.
  if (event == Event::kJumpToRegister &&
      tools_.code.Holds(ahead.jump_target())) {
    return MoveTo(ahead.jump_target(), std::max(sp, cursor_.sp),
                  ahead.Get(Lookahead::kRbp), true);
  }
  if (!interrupted) return std::nullopt;

  // The frame's slots are still being pushed, or the bytecode pointer is in
  // r13.
  const uintptr_t fp = cursor_.fp;
  const auto filled = [&](int32_t slot) { return fp + slot >= cursor_.sp; };
  if (fp < cursor_.sp) return Next::kFailed;
  const uintptr_t address = filled(layout_.frame.method)
                                ? Word(fp + layout_.frame.method)
                                : cursor_.Get(native::kRbx);
  const uintptr_t r13 = cursor_.Get(13);
  const Methods::Method method = tools_.methods.Identify(address);
  if (r13 - method.bytecodes < method.code_size) {
    Add(JavaFrame(method.id, FrameType::kInterpreted, r13 - method.bytecodes));
  } else if (filled(layout_.frame.bytecode)) {
    return std::nullopt;
  } else if (!AddCallee(address)) {
    return Next::kFailed;
  }
  return MoveTo(Word(fp + 8),
                filled(layout_.frame.sender_sp)
                    ? Word(fp + layout_.frame.sender_sp)
                    : r13,
                Word(fp), true);
}

Walk::Next Walk::UnwindNmethodAtArbitraryPc(const CodeBlob& blob) noexcept {
  const int32_t frame_size = blob.frame_size();
  Lookahead ahead(cursor_, blob.extent(), 32);
  Event event = ahead.Run();
  while (
      event == Event::kEnter || event == Event::kLeave ||
      (event == Event::kCall && !blob.FindPcDescAtOrAfter(ahead.pc()).exact)) {
    event = ahead.Run();
  }
  // An indirect jump is a switch, except in a method handle's frameless linker.
  const bool leaves =
      event == Event::kReturn || event == Event::kJumpOut || frame_size < 16;
  const uintptr_t sp = ahead.Get(Lookahead::kRsp) + (leaves ? 8 : frame_size);
  const uintptr_t return_address = ahead.Word(sp - 8);
  const bool saves_rbp = !blob.MayBeFromJvmci();
  const uintptr_t fp =
      leaves ? ahead.Get(Lookahead::kRbp)
      : saves_rbp || event == Event::kCall
          ? ahead.Word(sp - 16)
          : FindUnsavedRbp(tools_.code, cursor_, blob, sp, ahead);
  // In the stub section, a jump out completes a call that this method made, so
  // the method is added as the caller by the next step.
  if ((!leaves || !blob.InStubs(cursor_.pc)) &&
      !AddAtArbitraryPc(blob, sp,
                        !leaves && saves_rbp && !ahead.Wrote(sp - 16))) {
    return Next::kFailed;
  }
  return MoveTo(return_address, sp, fp, true);
}

// HotSpot's copying loops are assembly without call frame information (CFI).
bool Walk::UnwindAssemblyWithoutCfi() noexcept {
  constexpr uintptr_t kReach = 2048;
  Lookahead ahead(cursor_, {cursor_.pc - kReach, cursor_.pc + kReach}, 500);
  if (ahead.Run() != Event::kReturn) return false;
  const uintptr_t sp = ahead.Get(Lookahead::kRsp);
  MoveTo(ahead.Word(sp), sp + 8, ahead.Get(Lookahead::kRbp), false);
  return true;
}

Walk::Next Walk::UnwindStubAtArbitraryPc(const CodeBlob& blob) noexcept {
  Lookahead ahead(cursor_, blob.extent(), 2000);
  Event event = ahead.Run();
  while (event == Event::kEnter || event == Event::kLeave ||
         event == Event::kCall) {
    event = ahead.Run();
  }
  if (event == Event::kCannotFollow || event == Event::kStackPointerUnchanged)
    return Next::kFailed;
  // On the way to an exception handler, the return address has been popped.
  if (event == Event::kJumpToRegister &&
      tools_.code.Holds(ahead.just_popped())) {
    return MoveTo(ahead.just_popped(), ahead.Get(Lookahead::kRsp),
                  ahead.Get(Lookahead::kRbp), true);
  }
  // It returns, or makes a tail jump with the return address still on the
  // stack.
  uintptr_t sp = ahead.Get(Lookahead::kRsp) + 8;
  const uintptr_t pc = ahead.Word(sp - 8);
  // On the way to the interpreter, the arguments have moved and r13 has the
  // caller's stack pointer.
  if (event == Event::kJumpToRegister && !tools_.code.interpreter().Holds(pc) &&
      std::strstr(blob.name(), "I2C/C2I") != nullptr &&
      ahead.Get(Lookahead::kR13) - sp < 1 << 12) {
    sp = ahead.Get(Lookahead::kR13);
  }
  return ReturnFromStub(pc, sp, ahead.Get(Lookahead::kRbp));
}

}  // namespace jfrw::jvm
