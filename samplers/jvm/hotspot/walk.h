#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_WALK_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_WALK_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "samplers/jvm/hotspot/call_sites.h"
#include "samplers/jvm/hotspot/code_cache.h"
#include "samplers/jvm/hotspot/frames.h"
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
  // Whether a sample in a virtual thread is that thread's, not its carrier's.
  bool virtual_threads = false;
};

// One walk of a stack. docs/java-stacks.md explains it.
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

  // A walk of the Java frames of the JavaThread `thread`, which is in native
  // code or blocked, up to the entry of a virtual thread if it runs one. That
  // may be another thread: if it runs meanwhile, the frames mean nothing.
  Walk(const WalkTools& tools, uintptr_t thread,
       std::span<Frame> frames) noexcept
      : Walk(tools, /*native_frames=*/false, {0, 0, 0}, frames) {
    thread_ = thread;
    starts_at_anchor_ = true;
    stops_at_virtual_thread_ = true;
  }

  // Before Run(): leaves out the native frames that `return_address` has
  // called.
  void HideFramesBelow(uintptr_t return_address) noexcept {
    hidden_until_ = return_address;
  }

  WalkResult Run() noexcept;

  // In place of Run(), for a cursor in another thread, which is asleep. Nothing
  // if only a signal could find its stack. Not signal-safe.
  std::optional<WalkResult> RunSleeping(const SleepingThread& thread) noexcept;

  // After Run(): the CodeBlob::Identity() of the nmethod that the thread was in
  // between two safepoints, or 0.
  uint32_t nmethod_between_safepoints() const noexcept {
    return nmethod_between_safepoints_;
  }

 private:
  enum class Next : uint8_t { kCaller, kRoot, kFailed };

  // A JavaFrameAnchor: the last Java frame, which HotSpot saves before it calls
  // native code.
  struct Anchor {
    uintptr_t sp = 0;
    uintptr_t pc = 0;
    uintptr_t fp = 0;
  };

  void Begin() noexcept;
  // Guesses the return addresses ahead, so that their cache misses overlap.
  void PrefetchCallers() const noexcept;
  Next Step() noexcept;

  // Each adds the frames at the cursor, and moves it to their caller.
  Next UnwindNative() noexcept;
  Next UnwindEntryFrame() noexcept;
  Next UnwindInterpreted() noexcept;
  Next UnwindNmethod(const CodeBlob& blob) noexcept;
  Next UnwindStub(const CodeBlob& blob) noexcept;
  Next UnwindUpcallStub(const CodeBlob& blob) noexcept;
  Next WalkStackChunks(uintptr_t entry) noexcept;

  // Steps again, if a sleeping thread's native frame has failed for want of its
  // frame pointer.
  native::Unwinder::Result RetryWithFramePointer(Frame& frame) noexcept;

  // Each processor defines these four. Like the first group, at a pc that
  // HotSpot does not describe, where a frame may be partly pushed or popped.
  // The first returns nullopt if the frame pointer points to a complete
  // interpreter frame.
  std::optional<Next> UnwindInterpreterAtArbitraryPc() noexcept;
  Next UnwindNmethodAtArbitraryPc(const CodeBlob& blob) noexcept;
  Next UnwindStubAtArbitraryPc(const CodeBlob& blob) noexcept;
  bool UnwindAssemblyWithoutCfi() noexcept;

  // Adds the method whose Method* is `address`, at its entry.
  bool AddCallee(uintptr_t address) noexcept;
  // Whether a frame that was not interrupted is one that HotSpot describes
  // although the walk has not come to it from a Java call.
  bool IsDeoptimizedOrYielding(const CodeBlob& blob) noexcept;
  // Adds an nmethod's frames for the cursor's pc. Its frame ends at `end`.
  // `settled` says that the frame's last two words are already stored.
  bool AddAtArbitraryPc(const CodeBlob& blob, uintptr_t end,
                        bool settled) noexcept;
  // Moves to where a stub returns.
  Next ReturnFromStub(uintptr_t pc, uintptr_t sp, uintptr_t fp) noexcept;

  // Adds an interpreted frame unresolved: as its Method* and bytecode pointer.
  void AddInterpreted(uintptr_t fp) noexcept;
  // Gives those their method ids and bytecode indexes, up to an invalid one.
  void ResolveInterpretedFrames() noexcept;
  // Adds the frames of the call in an nmethod that returns to `pc`.
  CallSites::Result AddCallSite(const CodeBlob& blob, uintptr_t pc,
                                uintptr_t sp) noexcept;
  void Add(Frame frame) noexcept {
    if (depth_ < frames_.size()) frames_[depth_++] = frame;
  }
  std::span<Frame> room() const noexcept { return frames_.subspan(depth_); }

  Anchor ReadAnchor(uintptr_t address) noexcept;
  Next MoveToAnchor() noexcept;
  Next MoveTo(uintptr_t pc, uintptr_t sp, uintptr_t fp,
              bool at_java_call) noexcept;
  Next PopFixedSizeFrame(const CallSites::Result& frame) noexcept;
  Next Fail(Remark remark) noexcept;
  uintptr_t Word(uintptr_t address) noexcept;

  const WalkTools& tools_;
  const Layout& layout_;
  const bool native_frames_;
  const std::span<Frame> frames_;
  native::Cursor cursor_;
  uintptr_t thread_ = 0;  // The JavaThread, if there is one.
  uintptr_t hidden_until_ = 0;
  bool stops_at_virtual_thread_ = false;
  bool lacked_registers_ = false;
  bool starts_at_anchor_ = false;
  size_t depth_ = 0;
  size_t resolved_ = 0;
  // The cursor is at a call site, where the frame is complete and HotSpot
  // describes it.
  bool at_java_call_ = false;
  Anchor anchor_;          // Of a caller of the cursor's frame, or all 0.
  bool yielding_ = false;  // Frames may be both on the stack and in a chunk.
  uint32_t nmethod_between_safepoints_ = 0;
  Remark failure_ = Remark::kCallerNotFound;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_HOTSPOT_WALK_H_
