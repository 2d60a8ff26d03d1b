#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_WALK_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_WALK_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "samplers/jvm/hotspot/call_sites.h"
#include "samplers/jvm/hotspot/code_cache.h"
#include "samplers/jvm/hotspot/frames.h"
#include "samplers/jvm/hotspot/lookahead_x86_64.h"
#include "samplers/jvm/hotspot/methods.h"
#include "samplers/jvm/hotspot/stack_chunks.h"
#include "samplers/jvm/hotspot/vm_threads.h"
#include "samplers/native/unwinder.h"
#include "samplers/stack_walker.h"

namespace jfrw::jvm {

// What every walk of one recording uses.
struct WalkTools {
  const Layout& layout;
  const VmThreads& threads;
  const CodeCache code;
  const std::optional<StackChunks> chunks;
  Methods& methods;
  CallSites& sites;
  native::Unwinder& unwinder;
};

// One walk of the calling thread's stack. docs/java-stacks.md explains it.
// Async-signal-safe.
class Walk {
 public:
  // `frames` is not empty.
  Walk(const WalkTools& tools, bool native_frames, const native::Cursor& start,
       std::span<Frame> frames) noexcept
      : tools_(tools),
        layout_(tools.layout),
        native_frames_(native_frames),
        frames_(frames),
        cursor_(start) {}

  WalkResult Run() noexcept;

  // After Run(): the Blob::Identity() of the nmethod that the thread was in
  // between two safepoints, or 0.
  uint32_t nmethod_between_safepoints() const noexcept {
    return nmethod_between_safepoints_;
  }

 private:
  enum class Next : uint8_t { kCaller, kRoot, kStuck };

  // The last Java frame, which HotSpot notes before it calls native code.
  struct Anchor {
    uintptr_t sp = 0;
    uintptr_t pc = 0;
    uintptr_t fp = 0;
  };

  void Begin() noexcept;
  Next Step() noexcept;

  // Each adds the frames at the cursor, and moves it to their caller.
  Next Native() noexcept;
  Next Entry() noexcept;
  Next Interpreted() noexcept;
  Next Compiled(const Blob& blob) noexcept;
  Next Stub(const Blob& blob) noexcept;
  Next UpcallStub(const Blob& blob) noexcept;
  Next Frozen(uintptr_t entry) noexcept;

  // The same where a frame may be half built or half gone. The first gives
  // nothing if the frame pointer is that of a frame in the interpreter.
  std::optional<Next> BetweenInterpretedFrames() noexcept;
  Next CompiledAnywhere(const Blob& blob) noexcept;
  Next StubAnywhere(const Blob& blob) noexcept;
  bool LeaveAssembly() noexcept;
  // The caller's rbp, for a frame that ends at `sp` and may not have saved it.
  uintptr_t FindUnsavedRbp(const Blob& blob, uintptr_t sp,
                           Lookahead& ahead) noexcept;

  // These add frames. The second takes a call that the JVM has described.
  // An interpreted frame is only noted at first, as its method's address and
  // its bytecode pointer. Settle() names those, and stops at one that is wrong.
  void AddInterpreted(uintptr_t fp) noexcept;
  void Settle() noexcept;
  CallSites::Result AddCall(const Blob& blob, uintptr_t pc,
                            uintptr_t sp) noexcept;
  void Add(Frame frame) noexcept {
    if (depth_ < frames_.size()) frames_[depth_++] = frame;
  }
  std::span<Frame> room() const noexcept { return frames_.subspan(depth_); }

  Anchor ReadAnchor(uintptr_t address) noexcept;
  Next MoveToAnchor() noexcept;
  Next MoveTo(uintptr_t pc, uintptr_t sp, uintptr_t fp,
              bool at_java_call) noexcept;
  Next Leave(const CallSites::Result& frame) noexcept;
  Next Fail(Remark remark) noexcept;
  uintptr_t Word(uintptr_t address) noexcept;

  const WalkTools& tools_;
  const Layout& layout_;
  const bool native_frames_;
  const std::span<Frame> frames_;
  native::Cursor cursor_;
  uintptr_t thread_ = 0;  // The caller's JavaThread, if it has one.
  size_t depth_ = 0;
  size_t settled_ = 0;
  // The cursor is at a call for which HotSpot has a whole, described frame.
  bool at_java_call_ = false;
  Anchor anchor_;          // Ahead of the cursor, or all 0.
  bool yielding_ = false;  // Frames may be both on the stack and in a chunk.
  uint32_t nmethod_between_safepoints_ = 0;
  Remark failure_ = Remark::kCallerNotFound;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_HOTSPOT_WALK_H_
