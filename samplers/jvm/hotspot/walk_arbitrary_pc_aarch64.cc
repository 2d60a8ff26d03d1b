// Unwinds the frames that HotSpot does not describe: code that was interrupted,
// or that called a helper which the JVM never expects to be walked through.
//
// A call leaves the return address in x30 and does not move sp, so code that
// returns or jumps away has its caller's sp and x29, and x30 is the caller's
// pc.

#include <algorithm>
#include <cstring>

#include "samplers/jvm/hotspot/lookahead_aarch64.h"
#include "samplers/jvm/hotspot/processor.h"
#include "samplers/jvm/hotspot/walk.h"
#include "samplers/native/registers.h"

namespace jfrw::jvm {
namespace {

using aarch64::Lookahead;
using native::WithoutSignature;
using Event = Lookahead::Event;
using enum Lookahead::Register;

// HotSpot's uses of registers.
constexpr uint8_t kExceptionHandler = 1;
constexpr uint8_t kThrowingPc = 3;
constexpr uint8_t kMethod = 12;
constexpr uint8_t kExpressionStack = 20;
constexpr uint8_t kBytecodePointer = 22;

// The register in which the interpreter is given its caller's stack pointer.
uint8_t SenderSpRegister(const Layout& layout) {
  return layout.version >= 20 ? 19 : 13;
}

Lookahead LookFrom(native::Cursor& cursor, Extent code,
                   int max_unchanged_steps) noexcept {
  Lookahead::Registers registers;
  for (size_t i = 0; i < registers.size(); ++i) registers[i] = cursor.Get(i);
  return {cursor, registers, code, max_unchanged_steps};
}

bool StaysInCode(Event event) {
  return event == Event::kCall || event == Event::kEnter ||
         event == Event::kSetSp;
}

Event RunToExit(Lookahead& ahead) noexcept {
  Event event = ahead.Run();
  while (StaysInCode(event)) event = ahead.Run();
  return event;
}

// Whether an nmethod has pointed x30 into itself, as C1 does to call a stub
// with a jump. The return address of a recursive call follows a bl or blr.
bool IsLinkedByHand(const CodeBlob& blob, uintptr_t link) noexcept {
  if (!blob.extent().Holds(link) || blob.InStubs(link)) return false;
  const auto before = Load<uint32_t>(link - 4);
  return before >> 26 != 0b100101 && before >> 21 != 0b11010110001;
}

// Where the interpreter is in the life of a frame.
struct InterpreterState {
  enum Phase : uint8_t {
    kEntering,  // There is no frame yet, and x12 has the Method*.
    kInFrame,
    kLeft,  // The frame has been popped, or this code never had one.
  };
  Phase phase;
  uintptr_t fp;      // The frame's own in kInFrame, and else the caller's.
  uintptr_t pc = 0;  // These two are the caller's, and unset in kInFrame.
  uintptr_t sp = 0;
};

InterpreterState FollowInterpreter(Lookahead& ahead,
                                   uint8_t sender_sp) noexcept {
  using enum InterpreterState::Phase;
  // A collector's barrier pushes a plain frame below the method's, so the
  // method's is the higher of those that x29 points to.
  const uintptr_t fp = ahead.Get(kFp);
  uintptr_t left = 0;  // The frame that `leave` has last popped.
  bool restored_sp = false;
  for (;;) {
    const Event event = ahead.Run();
    const uintptr_t sp = ahead.Get(kSp);
    const uintptr_t new_fp = ahead.Get(kFp);
    // Only a method's frame has its slots pushed before x29 is set.
    if (event == Event::kEnter && new_fp != sp) {
      return {kEntering, ahead.Word(new_fp), ahead.Word(new_fp + 8),
              ahead.Get(sender_sp)};
    }
    if (event == Event::kSetSp) {
      // An intrinsic ends, or the entry throws StackOverflowError.
      if (ahead.source() == sender_sp)
        return {kEntering, new_fp, ahead.Get(kLr), sp};
      if (ahead.source() == kFp) left = sp;
      // A method's exit passes its caller's sp through the expression stack
      // pointer. The entry of a native method also sets sp from that.
      if (ahead.source() == kExpressionStack) {
        if (left != 0) return {kInFrame, left};
        restored_sp = true;
      }
    }
    if (StaysInCode(event)) continue;
    if (event == Event::kReturn) return {kLeft, new_fp, ahead.target(), sp};
    if (event == Event::kJump) {
      if (restored_sp || ahead.source() == kExceptionHandler)
        return {kLeft, new_fp, ahead.Get(kLr), sp};
      // An intrinsic returns through x30 or a callee-saved copy.
      if (ahead.source() >= 19 && ahead.source() != kNone &&
          ahead.target() != 0)
        return {kLeft, new_fp, ahead.target(), sp};
    }
    return {kInFrame, std::max(fp, new_fp)};
  }
}

}  // namespace

std::optional<Walk::Next> Walk::UnwindInterpreterAtArbitraryPc() noexcept {
  Lookahead ahead = LookFrom(cursor_, tools_.code.interpreter(), 48);
  const InterpreterState state =
      FollowInterpreter(ahead, SenderSpRegister(layout_));
  if (state.phase != InterpreterState::kInFrame) {
    if (!tools_.code.Holds(WithoutSignature(state.pc)) || state.sp == 0)
      return Next::kFailed;
    if (state.phase == InterpreterState::kEntering)
      AddCallee(cursor_.Get(kMethod));
    return MoveTo(state.pc, state.sp, state.fp, true);
  }
  const uintptr_t fp = state.fp;
  // This slot is stored after x29 is set, and the method's before.
  const uintptr_t sender_sp = ahead.Word(fp + layout_.frame.sender_sp);
  if (fp < cursor_.sp || sender_sp + processor::kMostOverlap <= fp)
    return Next::kFailed;
  const Methods::Method method =
      tools_.methods.Identify(Word(fp + layout_.frame.method));
  const uintptr_t index = cursor_.Get(kBytecodePointer) - method.bytecodes;
  if (index < method.code_size) {
    Add(JavaFrame(method.id, FrameType::kInterpreted, index));
  } else {
    AddInterpreted(fp);
  }
  return MoveTo(Word(fp + 8), std::max(sender_sp, fp + 16), Word(fp), true);
}

Walk::Next Walk::UnwindNmethodAtArbitraryPc(const CodeBlob& blob) noexcept {
  const int32_t frame_size = blob.frame_size();
  if (cursor_.sp_is_lower_bound) return Next::kFailed;
  // The stub section has trampolines and handlers, which run on the method's
  // complete frame. x30 has the call that led there.
  if (blob.InStubs(cursor_.pc) && frame_size >= 16) {
    const uintptr_t call = WithoutSignature(cursor_.Get(kLr));
    if (blob.extent().Holds(call))
      return MoveTo(call, cursor_.sp, cursor_.fp, false);
    const CallSites::Result frame = tools_.sites.Expand(blob, 0, {}, room());
    depth_ += frame.count;
    return frame.count == 0 ? Next::kFailed : PopFixedSizeFrame(frame);
  }
  Lookahead ahead = LookFrom(cursor_, blob.extent(), 48);
  Event event = ahead.Run();
  while (StaysInCode(event) && (event != Event::kCall ||
                                !blob.FindPcDescAtOrAfter(ahead.pc()).exact)) {
    event = ahead.Run();
  }
  // A jump to an unknown address is a switch, except in a method handle's
  // frameless linker.
  const bool jumps_out =
      event == Event::kJump && !IsLinkedByHand(blob, ahead.Get(kLr)) &&
      (ahead.source() == kNone || tools_.code.Holds(ahead.target()));
  const bool leaves = event == Event::kReturn || jumps_out || frame_size < 16;
  const uintptr_t sp = ahead.Get(kSp) + (leaves ? 0 : frame_size);
  const bool settled = !leaves && !ahead.Wrote(sp - 8);
  if (!AddAtArbitraryPc(blob, sp, settled)) return Next::kFailed;
  return leaves ? MoveTo(ahead.Get(kLr), sp, ahead.Get(kFp), true)
                : MoveTo(ahead.Word(sp - 8), sp, ahead.Word(sp - 16), true);
}

// HotSpot's copying loops and atomic operations are assembly without call frame
// information (CFI).
bool Walk::UnwindAssemblyWithoutCfi() noexcept {
  constexpr uintptr_t kReach = 2048;
  Lookahead ahead =
      LookFrom(cursor_, {cursor_.pc - kReach, cursor_.pc + kReach}, 500);
  if (ahead.Run() != Event::kReturn) return false;
  MoveTo(ahead.target(), ahead.Get(kSp), ahead.Get(kFp), false);
  return true;
}

Walk::Next Walk::UnwindStubAtArbitraryPc(const CodeBlob& blob) noexcept {
  Lookahead ahead = LookFrom(cursor_, blob.extent(), 4000);
  // Whether x30 is still that of a call that the stub has made.
  const auto lost_link = [&] {
    const uintptr_t link = WithoutSignature(ahead.Get(kLr));
    return link == 0 || (blob.extent().Holds(link) &&
                         link != tools_.code.call_stub_return());
  };
  Event event = RunToExit(ahead);
  // With an exception pending, C1's stubs jump away and leave their frame.
  while (event == Event::kJump && lost_link() &&
         tools_.code.Holds(ahead.target()) && ahead.TakeLastBranch()) {
    event = RunToExit(ahead);
  }
  if (event != Event::kReturn && event != Event::kJump) return Next::kFailed;
  // It returns, or makes a tail jump, perhaps to an exception handler.
  const uintptr_t pc = WithoutSignature(event == Event::kReturn ? ahead.target()
                                        : lost_link() ? ahead.Get(kThrowingPc)
                                                      : ahead.Get(kLr));
  uintptr_t sp = ahead.Get(kSp);
  // On the way to the interpreter, the arguments have been pushed, and a
  // register has the stack pointer of a compiled caller.
  const Extent interpreter = tools_.code.interpreter();
  const uintptr_t sender_sp = ahead.Get(SenderSpRegister(layout_));
  if (event == Event::kJump && !interpreter.Holds(pc) &&
      (ahead.target() == 0 || interpreter.Holds(ahead.target())) &&
      std::strstr(blob.name(), "I2C/C2I") != nullptr &&
      sender_sp - sp < 1 << 12) {
    sp = sender_sp;
  }
  return ReturnFromStub(pc, sp, ahead.Get(kFp));
}

}  // namespace jfrw::jvm
