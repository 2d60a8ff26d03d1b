// Unwinds the frames that HotSpot describes. walk_arbitrary_pc_*.cc have the
// others.

#include "samplers/jvm/hotspot/walk.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/fence.h"
#include "recorder/current_thread.h"
#include "samplers/jvm/hotspot/fault_guard.h"
#include "samplers/jvm/hotspot/processor.h"
#include "samplers/jvm/hotspot/sleep_check.h"
#include "samplers/native/frame_pointer_search.h"
#include "samplers/native/registers.h"

namespace jfrw::jvm {

using native::Unwinder;
using native::WithoutSignature;

namespace {

// False for a return address in an nmethod that HotSpot does not describe.
bool IsAtJavaCall(const CodeBlob& blob, uintptr_t pc) noexcept {
  return !blob || !blob.IsNmethod() || blob.InStubs(pc) ||
         blob.FindPcDescAtOrAfter(pc).exact;
}

}  // namespace

WalkResult Walk::Run() noexcept {
  Next next = Next::kCaller;
  const ucontext_t* const interrupted =
      cursor_.foreign == nullptr ? cursor_.context : nullptr;
  bool survived = Guarded(interrupted, [&] {
    Begin();
    // Not every step adds a frame, and a corrupt stack may form a loop.
    for (size_t steps = 2 * frames_.size() + 1000;
         next == Next::kCaller && !room().empty();) {
      next = --steps == 0 ? Next::kFailed : Step();
    }
  });
  survived =
      Guarded(interrupted, [&] { ResolveInterpretedFrames(); }) && survived;
  if (std::exchange(depth_, resolved_) != resolved_)
    next = Fail(Remark::kCallerNotFound);
  const bool failed = !survived || next == Next::kFailed;
  if (failed) Add(RemarkFrame(survived ? failure_ : Remark::kBadPointer));
  if (depth_ == 0) Add(RemarkFrame(Remark::kNoJavaFrames));
  return {depth_, failed};
}

std::optional<WalkResult> Walk::RunSleeping(
    const SleepingThread& thread) noexcept {
  const SleepCheck check(thread);
  std::optional<uintptr_t> object;
  const bool survived = Guarded(nullptr, [&] {
    object = tools_.threads.OfKernelThread(thread.os_id);
    if (object && tools_.threads.IsJavaThread(*object)) thread_ = *object;
  });
  if (!survived || !object) return std::nullopt;
  // In a JVM, only a virtual thread's mount sets an identity.
  stops_at_virtual_thread_ =
      tools_.virtual_threads && internal::HasSetIdentity(thread.os_id);
  const WalkResult result = Run();
  uintptr_t word = 0;
  if (lacked_registers_ || check.failed() ||
      (result.failed &&
       !cursor_.foreign->ReadWord(thread.sp & ~uintptr_t{7}, word))) {
    return std::nullopt;
  }
  return result;
}

void Walk::Begin() noexcept {
  if (!starts_at_anchor_ && cursor_.foreign == nullptr) {
    thread_ = tools_.threads.CurrentJavaThread();
    const Thread* const named = CurrentThread();
    stops_at_virtual_thread_ =
        tools_.virtual_threads && named != nullptr && named->is_virtual;
  }
  if (thread_ == 0) return;
  if (starts_at_anchor_) {
    // Below the anchor's stack pointer may be its pc.
    cursor_.sp = Load(thread_ + layout_.thread.anchor + layout_.anchor.sp) - 8;
  }
  const uintptr_t base = Load(thread_ + layout_.thread.stack_base);
  if (base - cursor_.sp < Load(thread_ + layout_.thread.stack_size)) {
    cursor_.readable = {cursor_.sp, base};
  }
  anchor_ = ReadAnchor(thread_ + layout_.thread.anchor);
  if (cursor_.context != nullptr && cursor_.foreign == nullptr)
    PrefetchCallers();
}

void Walk::PrefetchCallers() const noexcept {
  constexpr int kMostFrames = 48;
  constexpr uintptr_t kMostBytes = 4096;
  const Extent stack = cursor_.readable;
  const CodeCache& code = tools_.code;
  const bool in_java = code.Holds(cursor_.pc);
  if (!in_java && native_frames_) {
    // HotSpot's own code keeps frame pointers.
    uintptr_t fp = cursor_.fp;
    for (int i = 0; i < kMostFrames && stack.Holds(fp, 16); ++i, fp = Load(fp))
      tools_.unwinder.Prefetch(WithoutSignature(Load(fp + 8)));
  }
  // Compiled Java code keeps none, but its frames are small.
  const uintptr_t from = in_java ? cursor_.sp : anchor_.sp;
  for (uintptr_t at = from; at - from < kMostBytes && stack.Holds(at, 8);
       at += 8) {
    const uintptr_t pc = WithoutSignature(Load(at));
    if (code.Holds(pc) && !code.interpreter().Holds(pc))
      tools_.sites.Prefetch(pc);
  }
}

Walk::Next Walk::Step() noexcept {
  const CodeCache& code = tools_.code;
  const uintptr_t pc = cursor_.pc;
  if (!code.Holds(pc)) return at_java_call_ ? Next::kFailed : UnwindNative();
  // Generated code without an anchor, as in a page fault, needs the registers.
  if (cursor_.fp == native::kUnknownRegister && !at_java_call_) {
    lacked_registers_ = true;
    return Next::kFailed;
  }
  // During deoptimization, the interpreter frames that replace a compiled one
  // are uninitialized until the vframeArray is unpacked.
  if (!at_java_call_ && thread_ != 0 &&
      Load(thread_ + layout_.thread.vframe_array_head) != 0) {
    return Fail(Remark::kDeoptimizing);
  }
  if (code.interpreter().Holds(pc)) return UnwindInterpreted();
  if (pc == code.call_stub_return()) return UnwindEntryFrame();
  if (at_java_call_ || cursor_.context != nullptr) {
    const CallSites::Result known =
        tools_.sites.FindCached({pc, !at_java_call_}, room());
    depth_ += known.count;
    if (!at_java_call_) nmethod_between_safepoints_ = known.nmethod;
    if (known.count != 0) return PopFixedSizeFrame(known);
  }
  const CodeBlob blob = code.Find(pc);
  if (!blob) return Next::kFailed;
  return blob.IsNmethod() ? UnwindNmethod(blob) : UnwindStub(blob);
}

uintptr_t Walk::Word(uintptr_t address) noexcept {
  uintptr_t word = 0;
  cursor_.Read(address, word);
  return word;
}

Walk::Next Walk::Fail(Remark remark) noexcept {
  failure_ = remark;
  return Next::kFailed;
}

Walk::Next Walk::MoveTo(uintptr_t pc, uintptr_t sp, uintptr_t fp,
                        bool at_java_call) noexcept {
  cursor_.pc = WithoutSignature(pc);
  cursor_.sp = sp;
  cursor_.fp = fp;
  if (native::kHasLinkRegister) cursor_.extra = 0;
  cursor_.sp_is_lower_bound = false;
  cursor_.context = nullptr;
  at_java_call_ = at_java_call;
  if (at_java_call) anchor_ = {};
  return Next::kCaller;
}

Walk::Anchor Walk::ReadAnchor(uintptr_t address) noexcept {
  Anchor anchor{.sp = Load(address + layout_.anchor.sp)};
  if (anchor.sp == 0) return {};
  internal::AcquireFence();  // The anchor may be another thread's.
  anchor.pc = Load(address + layout_.anchor.pc);
  anchor.fp = Load(address + layout_.anchor.fp);
  anchor.pc =
      WithoutSignature(anchor.pc != 0 ? anchor.pc : Word(anchor.sp - 8));
  return anchor;
}

Walk::Next Walk::MoveToAnchor() noexcept {
  if (thread_ != 0 && Load(thread_ + layout_.thread.vframe_array_head) != 0) {
    return Fail(Remark::kDeoptimizing);
  }
  bool at_java_call = true;
  if (processor::kEntryBarrierSetsAnchor &&
      !tools_.code.interpreter().Holds(anchor_.pc)) {
    const CodeBlob blob = tools_.code.Find(anchor_.pc);
    at_java_call = IsAtJavaCall(blob, anchor_.pc) ||
                   tools_.methods.Identify(blob.method()).is_native;
  }
  const Anchor anchor = std::exchange(anchor_, {});
  return MoveTo(anchor.pc, anchor.sp, anchor.fp, at_java_call);
}

Walk::Next Walk::UnwindNative() noexcept {
  const CodeCache& code = tools_.code;
  // A few stubs, such as the method entry barrier, leave no usable anchor.
  const bool anchored = code.Holds(anchor_.pc);
  if (anchored && !native_frames_) return MoveToAnchor();
  Frame frame;
  Unwinder::Result result = tools_.unwinder.Step(cursor_, frame);
  if (result == Unwinder::Result::kStuck && cursor_.foreign != nullptr)
    result = RetryWithFramePointer(frame);
  if (native_frames_ && result != Unwinder::Result::kForeign &&
      hidden_until_ == 0)
    Add(frame);
  if (cursor_.pc == hidden_until_) hidden_until_ = 0;
  if (result == Unwinder::Result::kMoved ||
      (result == Unwinder::Result::kStuck && cursor_.context != nullptr &&
       UnwindAssemblyWithoutCfi())) {
    const bool arrived =
        anchored && code.Holds(cursor_.pc) &&
        code.Find(cursor_.pc).address() == code.Find(anchor_.pc).address();
    return arrived ? MoveToAnchor() : Next::kCaller;
  }
  if (!anchored)
    return result == Unwinder::Result::kRoot ? Next::kRoot : Next::kFailed;
  Add(RemarkFrame(Remark::kCallerNotFound));
  return MoveToAnchor();
}

Unwinder::Result Walk::RetryWithFramePointer(Frame& frame) noexcept {
  if ((frame.detail & native::kWithinFunction) != 0)
    return Unwinder::Result::kStuck;
  const native::Recovery recovery =
      RecoverFramePointer(tools_.unwinder, cursor_, anchor_.sp);
  if (recovery == native::Recovery::kImpossible) lacked_registers_ = true;
  return recovery == native::Recovery::kFound
             ? tools_.unwinder.Step(cursor_, frame)
             : Unwinder::Result::kStuck;
}

Walk::Next Walk::UnwindEntryFrame() noexcept {
  const uintptr_t fp = cursor_.fp;
  const uintptr_t wrapper = Word(fp + layout_.frame.call_wrapper);
  if (fp < cursor_.sp || wrapper <= fp || wrapper - fp > 1 << 20)
    return Next::kFailed;
  MoveTo(Word(fp + 8), fp + 16, Word(fp), false);
  anchor_ = ReadAnchor(wrapper + layout_.anchor.in_call_wrapper);
  // Stop at the outermost Java frame: its callers are the same in every thread.
  return anchor_.sp == 0 && depth_ > 0 ? Next::kRoot : Next::kCaller;
}

void Walk::AddInterpreted(uintptr_t fp) noexcept {
  const uintptr_t method = Load(fp + layout_.frame.method);
  tools_.methods.PrefetchEntry(method);
  Add({method, Tag(FrameKind::kUnresolved) |
                   Load(fp + layout_.frame.bytecode) << 8 >> 8});
}

bool Walk::AddCallee(uintptr_t address) noexcept {
  const Methods::Method method = tools_.methods.Identify(address);
  if (method.id == 0) return false;
  Add(JavaFrame(
      method.id,
      method.is_native ? FrameType::kNativeMethod : FrameType::kInterpreted,
      0));
  return true;
}

void Walk::ResolveInterpretedFrames() noexcept {
  constexpr size_t kAhead = 16;
  const auto is_unresolved = [&](size_t i) {
    return KindOf(frames_[i]) == FrameKind::kUnresolved;
  };
  Methods::Method method;
  uintptr_t address = 0;  // Of `method`, which recursion repeats.
  for (size_t fetched = 0; resolved_ < depth_; ++resolved_) {
    for (; fetched < std::min(resolved_ + kAhead, depth_); ++fetched) {
      if (is_unresolved(fetched) && frames_[fetched].id != address)
        tools_.methods.PrefetchChecks(frames_[fetched].id);
    }
    if (!is_unresolved(resolved_)) continue;
    Frame& frame = frames_[resolved_];
    std::atomic_signal_fence(
        std::memory_order_seq_cst);  // A fault must find `resolved_` stored.
    if (std::exchange(address, frame.id) != frame.id)
      method = tools_.methods.Identify(address);
    const uintptr_t pointer = frame.detail - Tag(FrameKind::kUnresolved);
    // JDK 8's collectors swap the pointer for the index while they run.
    const uintptr_t index = layout_.version == 8 && pointer <= UINT16_MAX
                                ? pointer
                                : pointer - method.bytecodes;
    if (method.id == 0 || (!method.is_native && index >= method.code_size))
      return;
    frame = method.is_native
                ? JavaFrame(method.id, FrameType::kNativeMethod, 0)
                : JavaFrame(method.id, FrameType::kInterpreted, index);
  }
}

Walk::Next Walk::UnwindInterpreted() noexcept {
  if (!at_java_call_) {
    if (const std::optional<Next> next = UnwindInterpreterAtArbitraryPc())
      return *next;
  }
  const uintptr_t fp = cursor_.fp;
  const uintptr_t sender_sp = Word(fp + layout_.frame.sender_sp);
  if (fp < cursor_.sp || sender_sp + processor::kMostOverlap <= fp)
    return Next::kFailed;
  AddInterpreted(fp);
  return MoveTo(Word(fp + 8), std::max(sender_sp, fp + 16), Word(fp), true);
}

CallSites::Result Walk::AddCallSite(const CodeBlob& blob, uintptr_t pc,
                                    uintptr_t sp) noexcept {
  CodeBlob::PcDesc pc_desc = blob.FindPcDescAtOrAfter(pc);
  if (!pc_desc.exact && blob.InStubs(pc)) {
    // Deoptimization has replaced the return address with the deopt handler's.
    pc = WithoutSignature(Load(sp + blob.original_pc_offset()));
    pc_desc = blob.FindPcDescAtOrAfter(pc);
  }
  // A native method's wrapper has no PcDescs.
  if (!pc_desc.exact && !tools_.methods.Identify(blob.method()).is_native)
    return {};
  const CallSites::Result result = tools_.sites.Expand(
      blob, pc_desc.exact ? pc_desc.scope : 0, {pc}, room());
  depth_ += result.count;
  return result;
}

Walk::Next Walk::UnwindNmethod(const CodeBlob& blob) noexcept {
  if (!at_java_call_ && !IsDeoptimizedOrYielding(blob))
    return UnwindNmethodAtArbitraryPc(blob);
  const CallSites::Result frame = AddCallSite(blob, cursor_.pc, cursor_.sp);
  return frame.count == 0 ? Next::kFailed : PopFixedSizeFrame(frame);
}

// A yield has moved the anchor by now.
bool Walk::IsDeoptimizedOrYielding(const CodeBlob& blob) noexcept {
  return cursor_.context == nullptr &&
         (blob.InStubs(cursor_.pc) ||
          tools_.methods.Identify(blob.method()).role ==
              ContinuationRole::kYield);
}

bool Walk::AddAtArbitraryPc(const CodeBlob& blob, uintptr_t end,
                            bool settled) noexcept {
  const int32_t frame_size = blob.frame_size();
  const bool whole = end - cursor_.sp >= static_cast<uintptr_t>(frame_size);
  const uint32_t scope =
      whole ? blob.FindPcDescAtOrAfter(cursor_.Instruction() + 1).scope : 0;
  // Hot loops are interrupted at the same few pcs. Cache those at which the
  // frame is complete and the stack pointer is at its base.
  const bool cacheable = cursor_.context != nullptr && settled && scope != 0 &&
                         end == cursor_.sp + frame_size;
  const CallSites::Result frames = tools_.sites.Expand(
      blob, scope, {cacheable ? cursor_.pc : 0, cacheable}, room());
  if (frames.count == 0) return false;
  depth_ += frames.count;
  nmethod_between_safepoints_ = frames.nmethod;
  return true;
}

// The frame is complete, and ends with the saved frame pointer and the return
// address.
Walk::Next Walk::PopFixedSizeFrame(const CallSites::Result& frame) noexcept {
  if (frame.role != ContinuationRole::kNone)
    yielding_ = frame.role == ContinuationRole::kYield;
  if (frame.role == ContinuationRole::kEnter && stops_at_virtual_thread_)
    return Next::kRoot;
  if (frame.frame_size < 16) return Next::kFailed;
  const uintptr_t sp = cursor_.sp + frame.frame_size;
  return MoveTo(Word(sp - 8), sp, Word(sp - 16), true);
}

Walk::Next Walk::UnwindStub(const CodeBlob& blob) noexcept {
  if (at_java_call_ && tools_.chunks) {
    if (const uintptr_t entry =
            StackChunks::EntryIfReturnBarrier(cursor_.pc, thread_))
      return WalkStackChunks(entry);
  }
  if (native_frames_) Add(tools_.sites.Stub(blob, cursor_.Instruction()));
  if (blob.IsUpcallStub()) return UnwindUpcallStub(blob);
  const int32_t frame_size = blob.frame_size();
  if (frame_size <= 0) return UnwindStubAtArbitraryPc(blob);
  if (!at_java_call_) {
    if (!blob.extent().Holds(anchor_.pc)) return UnwindStubAtArbitraryPc(blob);
    cursor_.sp = anchor_.sp;
  }
  PopFixedSizeFrame({.frame_size = frame_size});
  // It may have been called from anywhere, a prologue included.
  const uintptr_t pc = cursor_.pc;
  at_java_call_ =
      (!room().empty() && tools_.sites.FindCached({pc}, room()).nmethod != 0) ||
      IsAtJavaCall(tools_.code.Find(pc), pc);
  return Next::kCaller;
}

Walk::Next Walk::ReturnFromStub(uintptr_t pc, uintptr_t sp,
                                uintptr_t fp) noexcept {
  const bool to_barrier = tools_.chunks && tools_.code.Holds(pc) &&
                          StackChunks::EntryIfReturnBarrier(pc, thread_) != 0;
  return MoveTo(pc, sp, fp, to_barrier);
}

// During an upcall, the thread's anchor is cleared and the stub's frame has a
// copy. Before and after, that copy is uninitialized.
Walk::Next Walk::UnwindUpcallStub(const CodeBlob& blob) noexcept {
  const uintptr_t sp = cursor_.sp;
  const bool in_call = at_java_call_;
  Anchor anchor = anchor_;
  const uintptr_t saved = blob.SavedAnchor(sp);
  if (anchor.sp == 0 && Word(saved + layout_.anchor.sp) != 0)
    anchor = ReadAnchor(saved);
  if (in_call && anchor.sp == 0 && !native_frames_) return Next::kRoot;
  const Next next = UnwindStubAtArbitraryPc(blob);
  if (anchor.sp <= sp || !tools_.code.Holds(anchor.pc)) return next;
  anchor_ = anchor;
  if (next == Next::kCaller) return next;
  if (native_frames_) Add(RemarkFrame(Remark::kCallerNotFound));
  return MoveToAnchor();
}

// In a stack chunk, a frame's pointers are relativized: stored as offsets in
// words.
Walk::Next Walk::WalkStackChunks(uintptr_t entry) noexcept {
  const std::optional<StackChunks>& chunks = tools_.chunks;
  if (!chunks || yielding_) return Fail(Remark::kSwitching);
  const auto follow = [](uintptr_t from, uintptr_t slot) {
    return from + 8 * Load(slot);
  };
  size_t count = 0;
  const uintptr_t stack_base = Load(thread_ + layout_.thread.stack_base);
  for (auto chunk = chunks->First(entry, stack_base); chunk.object != 0;
       chunk = chunks->Next(chunk)) {
    if (!chunk.plausible || ++count > 100'000) return Next::kFailed;
    uintptr_t sp = chunk.sp;
    for (uintptr_t link = sp; link < chunk.end;) {
      if (room().empty()) return Next::kCaller;
      const uintptr_t pc = WithoutSignature(Load(link - 8));
      if (tools_.code.interpreter().Holds(pc)) {
        const uintptr_t fp = follow(link - 16, link - 16);
        if (fp < link || fp >= chunk.end) return Next::kFailed;
        AddInterpreted(fp);
        if (follow(fp, fp + layout_.frame.locals) + 8 >= chunk.end) break;
        sp = follow(fp, fp + layout_.frame.sender_sp);
        link = fp + 16;
        continue;
      }
      CallSites::Result frame = tools_.sites.FindCached({pc}, room());
      depth_ += frame.count;
      if (frame.count == 0) {
        const CodeBlob blob = tools_.code.Find(pc);
        if (blob && blob.IsNmethod()) frame = AddCallSite(blob, pc, sp);
      }
      if (frame.count == 0 || frame.frame_size < 16) return Next::kFailed;
      link = sp += frame.frame_size;
      if (link + 16 >= chunk.end) break;
    }
  }
  if (room().empty()) return Next::kCaller;
  const CallSites::Result frame = tools_.sites.Expand(
      CodeBlob(layout_, chunks->EntryCode()), 0, {}, room());
  depth_ += frame.count;
  cursor_.sp = entry;
  return frame.role == ContinuationRole::kEnter ? PopFixedSizeFrame(frame)
                                                : Next::kFailed;
}

}  // namespace jfrw::jvm
