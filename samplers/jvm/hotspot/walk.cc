// The frames that HotSpot describes. walk_anywhere.cc has the others.

#include "samplers/jvm/hotspot/walk.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "recorder/current_thread.h"
#include "samplers/jvm/hotspot/fault_guard.h"

namespace jfrw::jvm {

using native::Unwinder;

WalkResult Walk::Run() noexcept {
  Next next = Next::kCaller;
  const ucontext_t* const interrupted = cursor_.context;
  bool survived = Guarded(interrupted, [&] {
    Begin();
    // Not every step adds a frame, and a corrupt stack may form a loop.
    for (size_t steps = 2 * frames_.size() + 1000;
         next == Next::kCaller && !room().empty();) {
      next = --steps == 0 ? Next::kStuck : Step();
    }
  });
  survived = Guarded(interrupted, [&] { Settle(); }) && survived;
  if (std::exchange(depth_, settled_) != settled_)
    next = Fail(Remark::kCallerNotFound);
  const bool failed = !survived || next == Next::kStuck;
  if (failed) Add(RemarkFrame(survived ? failure_ : Remark::kBadPointer));
  if (depth_ == 0) Add(RemarkFrame(Remark::kNoJavaFrames));
  return {depth_, failed};
}

void Walk::Begin() noexcept {
  thread_ = tools_.threads.CurrentJavaThread();
  if (thread_ == 0) return;
  const uintptr_t base = Load(thread_ + layout_.thread.stack_base);
  if (base - cursor_.sp < Load(thread_ + layout_.thread.stack_size)) {
    cursor_.readable = {cursor_.sp, base};
  }
  anchor_ = ReadAnchor(thread_ + layout_.thread.anchor);
}

Walk::Next Walk::Step() noexcept {
  const CodeCache& code = tools_.code;
  const uintptr_t pc = cursor_.pc;
  if (!code.Holds(pc)) return at_java_call_ ? Next::kStuck : Native();
  // Until the frames that replace a compiled one are filled in, they hold
  // whatever was on the stack.
  if (!at_java_call_ && thread_ != 0 &&
      Load(thread_ + layout_.thread.deoptimizing) != 0) {
    return Fail(Remark::kDeoptimizing);
  }
  if (code.interpreter().Holds(pc)) return Interpreted();
  if (pc == code.call_stub_return()) return Entry();
  if (at_java_call_ || cursor_.context != nullptr) {
    const CallSites::Result known =
        tools_.sites.Recall({pc, !at_java_call_}, room());
    depth_ += known.count;
    if (!at_java_call_) nmethod_between_safepoints_ = known.nmethod;
    if (known.count != 0) return Leave(known);
  }
  const Blob blob = code.Find(pc);
  if (!blob) return Next::kStuck;
  return blob.IsCompiledMethod() ? Compiled(blob) : Stub(blob);
}

uintptr_t Walk::Word(uintptr_t address) noexcept {
  uintptr_t word = 0;
  cursor_.Read(address, word);
  return word;
}

Walk::Next Walk::Fail(Remark remark) noexcept {
  failure_ = remark;
  return Next::kStuck;
}

Walk::Next Walk::MoveTo(uintptr_t pc, uintptr_t sp, uintptr_t fp,
                        bool at_java_call) noexcept {
  cursor_.pc = pc;
  cursor_.sp = sp;
  cursor_.fp = fp;
  cursor_.context = nullptr;
  at_java_call_ = at_java_call;
  if (at_java_call) anchor_ = {};
  return Next::kCaller;
}

Walk::Anchor Walk::ReadAnchor(uintptr_t address) noexcept {
  Anchor anchor{Load(address + layout_.anchor.sp),
                Load(address + layout_.anchor.pc),
                Load(address + layout_.anchor.fp)};
  if (anchor.sp == 0) return {};
  if (anchor.pc == 0) anchor.pc = Word(anchor.sp - 8);
  return anchor;
}

Walk::Next Walk::MoveToAnchor() noexcept {
  if (thread_ != 0 && Load(thread_ + layout_.thread.deoptimizing) != 0) {
    return Fail(Remark::kDeoptimizing);
  }
  return MoveTo(anchor_.pc, anchor_.sp, anchor_.fp, true);
}

Walk::Next Walk::Native() noexcept {
  const CodeCache& code = tools_.code;
  // A few stubs, such as the method entry barrier, leave no usable anchor.
  const bool anchored = code.Holds(anchor_.pc);
  if (anchored && !native_frames_) return MoveToAnchor();
  Frame frame;
  const Unwinder::Result result = tools_.unwinder.Step(cursor_, frame);
  if (native_frames_ && result != Unwinder::Result::kForeign) Add(frame);
  if (result == Unwinder::Result::kMoved ||
      (result == Unwinder::Result::kStuck && cursor_.context != nullptr &&
       LeaveAssembly())) {
    const bool arrived =
        anchored && code.Holds(cursor_.pc) &&
        code.Find(cursor_.pc).address() == code.Find(anchor_.pc).address();
    return arrived ? MoveToAnchor() : Next::kCaller;
  }
  if (!anchored)
    return result == Unwinder::Result::kRoot ? Next::kRoot : Next::kStuck;
  Add(RemarkFrame(Remark::kCallerNotFound));
  return MoveToAnchor();
}

Walk::Next Walk::Entry() noexcept {
  const uintptr_t fp = cursor_.fp;
  const uintptr_t wrapper = Word(fp + layout_.frame.call_wrapper);
  if (fp < cursor_.sp || wrapper <= fp || wrapper - fp > 1 << 20)
    return Next::kStuck;
  MoveTo(Word(fp + 8), fp + 16, Word(fp), false);
  anchor_ = ReadAnchor(wrapper + layout_.anchor.in_call_wrapper);
  // What lies below the first Java frame is the same in every thread.
  return anchor_.sp == 0 && depth_ > 0 ? Next::kRoot : Next::kCaller;
}

void Walk::AddInterpreted(uintptr_t fp) noexcept {
  const uintptr_t method = Load(fp + layout_.frame.method);
  tools_.methods.PrefetchEntry(method);
  Add({method,
       Tag(FrameKind::kNoted) | Load(fp + layout_.frame.bytecode) << 8 >> 8});
}

void Walk::Settle() noexcept {
  constexpr size_t kAhead = 16;
  const auto is_noted = [&](size_t i) {
    return KindOf(frames_[i]) == FrameKind::kNoted;
  };
  Methods::Method method;
  uintptr_t address = 0;  // Of `method`, which recursion repeats.
  for (size_t fetched = 0; settled_ < depth_; ++settled_) {
    for (; fetched < std::min(settled_ + kAhead, depth_); ++fetched) {
      if (is_noted(fetched) && frames_[fetched].id != address)
        tools_.methods.PrefetchChecks(frames_[fetched].id);
    }
    if (!is_noted(settled_)) continue;
    Frame& frame = frames_[settled_];
    std::atomic_signal_fence(
        std::memory_order_seq_cst);  // A fault must find `settled_` stored.
    if (std::exchange(address, frame.id) != frame.id)
      method = tools_.methods.Identify(address);
    const uintptr_t pointer = frame.detail - Tag(FrameKind::kNoted);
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

Walk::Next Walk::Interpreted() noexcept {
  if (!at_java_call_) {
    if (const std::optional<Next> next = BetweenInterpretedFrames())
      return *next;
  }
  const uintptr_t fp = cursor_.fp;
  const uintptr_t sender_sp = Word(fp + layout_.frame.sender_sp);
  if (fp < cursor_.sp || sender_sp <= fp) return Next::kStuck;
  AddInterpreted(fp);
  return MoveTo(Word(fp + 8), sender_sp, Word(fp), true);
}

CallSites::Result Walk::AddCall(const Blob& blob, uintptr_t pc,
                                uintptr_t sp) noexcept {
  Blob::Record record = blob.RecordUpTo(pc);
  if (!record.exact && blob.InStubs(pc)) {
    // Deoptimization has sent the return to a handler.
    pc = Load(sp + blob.original_pc_offset());
    record = blob.RecordUpTo(pc);
  }
  // A native method's wrapper has no records.
  if (!record.exact && !tools_.methods.Identify(blob.method()).is_native)
    return {};
  const CallSites::Result result =
      tools_.sites.Expand(blob, record.exact ? record.scope : 0, {pc}, room());
  depth_ += result.count;
  return result;
}

Walk::Next Walk::Compiled(const Blob& blob) noexcept {
  if (!at_java_call_) return CompiledAnywhere(blob);
  const CallSites::Result frame = AddCall(blob, cursor_.pc, cursor_.sp);
  return frame.count == 0 ? Next::kStuck : Leave(frame);
}

// From a whole frame of fixed size, which ends in the frame pointer and the
// return address.
Walk::Next Walk::Leave(const CallSites::Result& frame) noexcept {
  if (frame.role != Role::kNone) yielding_ = frame.role == Role::kYield;
  if (frame.role == Role::kEnter) {
    const Thread* const named = CurrentThread();
    if (named != nullptr && named->is_virtual) return Next::kRoot;
  }
  if (frame.frame_size < 16) return Next::kStuck;
  const uintptr_t sp = cursor_.sp + frame.frame_size;
  return MoveTo(Word(sp - 8), sp, Word(sp - 16), true);
}

Walk::Next Walk::Stub(const Blob& blob) noexcept {
  if (at_java_call_ && tools_.chunks) {
    if (const uintptr_t entry = StackChunks::EntryBehind(cursor_.pc, thread_))
      return Frozen(entry);
  }
  if (native_frames_) Add(tools_.sites.Stub(blob, cursor_.Instruction()));
  if (blob.IsUpcallStub()) return UpcallStub(blob);
  const int32_t frame_size = blob.frame_size();
  if (frame_size <= 0) return StubAnywhere(blob);
  if (!at_java_call_) {
    if (!blob.extent().Holds(anchor_.pc)) return StubAnywhere(blob);
    cursor_.sp = anchor_.sp;
  }
  Leave({.frame_size = frame_size});
  // It may have been called from anywhere, a prologue included.
  const Blob caller = tools_.code.Find(cursor_.pc);
  at_java_call_ = !caller || !caller.IsCompiledMethod() ||
                  caller.InStubs(cursor_.pc) ||
                  caller.RecordUpTo(cursor_.pc).exact;
  return Next::kCaller;
}

// For the length of an upcall, the thread's anchor is cleared and the stub's
// frame has a copy. Before and after, the frame holds whatever was there.
Walk::Next Walk::UpcallStub(const Blob& blob) noexcept {
  const uintptr_t sp = cursor_.sp;
  const bool in_call = at_java_call_;
  Anchor anchor = anchor_;
  const uintptr_t saved = blob.SavedAnchor(sp);
  if (anchor.sp == 0 && Word(saved + layout_.anchor.sp) != 0)
    anchor = ReadAnchor(saved);
  if (in_call && anchor.sp == 0 && !native_frames_) return Next::kRoot;
  const Next next = StubAnywhere(blob);
  if (anchor.sp <= sp || !tools_.code.Holds(anchor.pc)) return next;
  anchor_ = anchor;
  if (next == Next::kCaller) return next;
  if (native_frames_) Add(RemarkFrame(Remark::kCallerNotFound));
  return MoveToAnchor();
}

// In a chunk, frames link to each other by distances in words.
Walk::Next Walk::Frozen(uintptr_t entry) noexcept {
  const std::optional<StackChunks>& chunks = tools_.chunks;
  if (!chunks || yielding_) return Fail(Remark::kSwitching);
  const auto follow = [](uintptr_t from, uintptr_t slot) {
    return from + 8 * Load(slot);
  };
  size_t count = 0;
  const uintptr_t stack_base = Load(thread_ + layout_.thread.stack_base);
  for (auto chunk = chunks->First(entry, stack_base); chunk.object != 0;
       chunk = chunks->Next(chunk)) {
    if (!chunk.plausible || ++count > 100'000) return Next::kStuck;
    uintptr_t sp = chunk.sp;
    for (uintptr_t link = sp; link < chunk.end;) {
      if (room().empty()) return Next::kCaller;
      const uintptr_t pc = Load(link - 8);
      if (tools_.code.interpreter().Holds(pc)) {
        const uintptr_t fp = follow(link - 16, link - 16);
        if (fp < link || fp >= chunk.end) return Next::kStuck;
        AddInterpreted(fp);
        if (follow(fp, fp + layout_.frame.locals) + 8 >= chunk.end) break;
        sp = follow(fp, fp + layout_.frame.sender_sp);
        link = fp + 16;
        continue;
      }
      CallSites::Result frame = tools_.sites.Recall({pc}, room());
      depth_ += frame.count;
      if (frame.count == 0) {
        const Blob blob = tools_.code.Find(pc);
        if (blob && blob.IsCompiledMethod()) frame = AddCall(blob, pc, sp);
      }
      if (frame.count == 0 || frame.frame_size < 16) return Next::kStuck;
      link = sp += frame.frame_size;
      if (link + 16 >= chunk.end) break;
    }
  }
  if (room().empty()) return Next::kCaller;
  const CallSites::Result frame =
      tools_.sites.Expand(Blob(layout_, chunks->EntryCode()), 0, {}, room());
  depth_ += frame.count;
  cursor_.sp = entry;
  return frame.role == Role::kEnter ? Leave(frame) : Next::kStuck;
}

}  // namespace jfrw::jvm
