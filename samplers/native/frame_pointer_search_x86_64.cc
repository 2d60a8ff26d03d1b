// The function's instructions tell how far rbp lies above rsp. After alloca()
// or a realignment they give only a range, which may hold stale frames. Then
// each slot in it is tried, and dropped if the calls that its return addresses
// follow cannot have made those frames. Exactly one must remain.
#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "samplers/native/call_graph_x86_64.h"
#include "samplers/native/frame_depth_x86_64.h"
#include "samplers/native/frame_pointer_search.h"
#include "samplers/native/go_tables.h"

namespace jfrw::native {
namespace {

using Result = Unwinder::Result;

// What the code says about a frame at one return address.
struct Shape {
  FrameDepth depth;
  int32_t entry = 0;  // The function's start, from the return address.
  bool is_only_called_directly = false;
};

class Search {
 public:
  Search(Unwinder& unwinder, Cursor& cursor, uintptr_t limit)
      : unwinder_(unwinder),
        cursor_(cursor),
        memory_(*cursor.foreign),
        code_(&memory_),
        calls_(unwinder, memory_),
        limit_(limit) {}

  Recovery Run() {
    Shape shape;
    const bool is_known = cursor_.fp != kUnknownRegister;
    if (!is_known && unwinder_.FindNote(cursor_, shape) &&
        UseIfExact(shape.depth))
      return Recovery::kFound;
    const auto function = unwinder_.FunctionAt(cursor_.Instruction(), &memory_);
    if (!function) return is_known ? Recovery::kNotNeeded : WithoutEhFrame();
    rule_ = function->rule;
    if (rule_.kind != UnwindRule::kOffset &&
        rule_.kind != UnwindRule::kIndirect) {
      return Recovery::kNotNeeded;
    }
    if (cursor_.Get(rule_.base) != kUnknownRegister)
      return Recovery::kNotNeeded;
    if (rule_.base != kRbp) return Recovery::kImpossible;
    if (!unwinder_.FindNote(cursor_, shape)) {
      const int failures = memory_.failures();
      shape = ShapeOf(*function);
      if (memory_.failures() == failures)
        unwinder_.StoreNote(cursor_, function->module, shape);
    }
    const auto whole = unwinder_.FunctionAt(cursor_.pc + shape.entry, &memory_);
    if (!whole) return Recovery::kImpossible;
    module_code_ = function->module.code;
    return Choose(shape, whole->code);
  }

 private:
  // Where the frames above a candidate lead.
  struct Chain {
    bool is_possible = false;
    uintptr_t top = 0;  // The stack pointer at the root or the limit, or 0.
    uintptr_t outermost = 0;  // The function that the root calls, or 0.
  };

  Shape ShapeOf(const Unwinder::Function& function) {
    Extent whole = function.code;
    Extent cold_part;
    const auto start = unwinder_.FunctionAt(whole.begin, &memory_);
    const bool is_entry =
        start && start->rule.base == kRsp && start->rule.offset == 8;
    if (!is_entry) {
      const std::optional<Extent> owner =
          calls_.OwnerOf(function.module, whole);
      if (!owner) return {.entry = Distance(whole.begin)};
      cold_part = std::exchange(whole, *owner);
    }
    const FrameDepth depth = FrameDepthAt(code_, whole, cold_part, cursor_.pc)
                                 .value_or(FrameDepth());
    return {depth, Distance(whole.begin),
            depth.most == FrameDepth::kUnbounded &&
                calls_.IsOnlyCalledDirectly(function.module, whole.begin)};
  }

  int32_t Distance(uintptr_t address) const {
    return static_cast<int32_t>(address - cursor_.pc);
  }

  Recovery WithoutEhFrame() {
    const auto module =
        unwinder_.modules().FindByPc(cursor_.Instruction(), &memory_);
    if (const auto go = FindGoFunction(TablesOf(module ? module->go_module : 0),
                                       cursor_.Instruction())) {
      return go->switches_stack ? FromGoroutine(*go) : Recovery::kNotNeeded;
    }
    // The function starts at the nearest prologue that leads here.
    constexpr uintptr_t kReach = 16 << 10;
    int attempts = 4;
    for (uintptr_t at = cursor_.pc - 4;
         cursor_.pc - at < kReach && attempts > 0; --at) {
      uint8_t bytes[4];
      code_.Copy(at, bytes);
      if (std::memcmp(bytes, "\x55\x48\x89\xE5", 4) != 0 &&
          std::memcmp(bytes, "\x55\x48\x8B\xEC", 4) != 0) {
        continue;
      }
      --attempts;
      auto depth = FrameDepthAt(code_, {at, at + 2 * kReach}, {}, cursor_.pc);
      if (!depth) continue;
      depth->is_certain = false;
      return UseIfExact(*depth) ? Recovery::kFound : Recovery::kImpossible;
    }
    return Recovery::kNotNeeded;
  }

  // On the system stack, runtime.asmcgocall keeps the goroutine and how much of
  // its stack is in use. Go 1.21 moved the two.
  Recovery FromGoroutine(const GoFunction& function) {
    constexpr uintptr_t kStackHigh = 8;  // In a runtime.g.
    for (const uintptr_t slot : {cursor_.sp, cursor_.sp + 40}) {
      uintptr_t used = 0;
      uintptr_t goroutine = 0;
      uintptr_t high = 0;
      uintptr_t caller = 0;
      if (!cursor_.Read(slot, used) || !cursor_.Read(slot + 8, goroutine) ||
          !cursor_.Read(goroutine + kStackHigh, high)) {
        continue;
      }
      const uintptr_t fp = high - used + function.frame_bytes - 8;
      if (cursor_.Read(fp + 8, caller) &&
          calls_.TargetOfCall(caller) == function.start) {
        cursor_.fp = fp;
        return Recovery::kFound;
      }
    }
    return Recovery::kImpossible;
  }

  bool UseIfExact(const FrameDepth& depth) {
    const uintptr_t fp = cursor_.sp + depth.least;
    uintptr_t caller = 0;
    if (depth.least != depth.most ||
        (!depth.is_certain &&
         !(cursor_.Read(fp + 8, caller) && MayBeReturnAddress(caller)))) {
      return false;
    }
    cursor_.fp = fp;
    return true;
  }

  // A signal handler and the function of makecontext() return to the start of
  // some code in the C library.
  bool MayBeReturnAddress(uintptr_t address) {
    if (code_.FollowsCall(address)) return true;
    if (!MayBeCode(address)) return false;
    const auto function = unwinder_.FunctionAt(address, &memory_);
    return function &&
           (function->rule.kind == UnwindRule::kSignal ||
            (function->code.begin == address && IsContextStart(address)));
  }

  // glibc's __start_context begins with `mov rsp, rbx`.
  bool IsContextStart(uintptr_t address) {
    constexpr uint8_t kEncodedRbx = 3;
    const Instruction first = code_.Decode(address);
    const bool is_endbr = first.opcode == Instruction::kTwoByte + 0x1E;
    return (is_endbr ? code_.Decode(address + first.size) : first)
        .IsMove(kEncodedRsp, kEncodedRbx);
  }

  Recovery Choose(const Shape& shape, Extent function) {
    if (UseIfExact(shape.depth)) return Recovery::kFound;
    const FrameDepth depth =
        shape.depth.least == shape.depth.most ? FrameDepth() : shape.depth;
    constexpr uintptr_t kReach = 1 << 20;
    uintptr_t last = cursor_.sp + std::min<uintptr_t>(depth.most, kReach);
    if (limit_ > cursor_.sp) last = std::min(last, limit_ - 16);
    uintptr_t found = 0;
    uintptr_t caller = 0;
    for (uintptr_t fp = cursor_.sp + depth.least;
         fp <= last && cursor_.Read(fp + 8, caller); fp += 8) {
      if (!MayBeCaller(caller, shape, function)) continue;
      const Chain chain = Follow(fp, function);
      if (budget_ < 0) return Recovery::kImpossible;
      if (!chain.is_possible) continue;
      // A root calls one function in its life, and any other chain names it. A
      // lone return address of a root may be a copy.
      if (chain.outermost == function.begin) {
        if (chain.top == fp + 16) continue;
        return Recovery::kImpossible;
      }
      if (found != 0) return Recovery::kImpossible;
      found = fp;
      if (chain.top != 0) last = std::min(last, chain.top - 16);
    }
    if (found == 0 || budget_ < 0) return Recovery::kImpossible;
    cursor_.fp = found;
    return Recovery::kFound;
  }

  bool MayBeCaller(uintptr_t word, const Shape& shape, Extent function) {
    if (shape.is_only_called_directly) {
      return module_code_.Holds(word - 1) &&
             calls_.TargetOfCall(word) == function.begin;
    }
    constexpr uintptr_t kNearby = 64 << 10;  // A pointer into the stack.
    if (!MayBeCode(word) || word - cursor_.sp < kNearby) {
      return false;
    }
    return --budget_ >= 0 && MayBeReturnAddress(word);
  }

  // The true frame pointer always gives a chain that is possible.
  Chain Follow(uintptr_t fp, Extent callee) {
    Cursor trial(cursor_.pc, cursor_.sp, fp);
    trial.foreign = &memory_;
    trial.extra = cursor_.extra;
    UnwindRule rule = rule_;
    while (--budget_ >= 0) {
      // The registers of a signal frame would replace those of the cursor.
      if (rule.kind == UnwindRule::kSignal || rule.kind == UnwindRule::kNone ||
          (rule.base != kRsp && rule.base != kRbp)) {
        return {true};
      }
      if (Unwinder::Apply(rule, trial) != Result::kMoved) return {};
      if (trial.pc == 0) return {true};
      const bool follows_call = code_.FollowsCall(trial.pc);
      if (follows_call && !calls_.MayLeadTo(trial.pc, callee)) return {};
      if (trial.sp == limit_) return {true, trial.sp};
      const auto caller = unwinder_.FunctionAt(trial.Instruction(), &memory_);
      // A coroutine's first frame returns to code that made no call.
      if (!follows_call) {
        return {unwinder_.modules().FindByPc(trial.pc, &memory_).has_value()};
      }
      if (!caller) return {true};
      if (caller->rule.kind == UnwindRule::kRoot)
        return {true, trial.sp, callee.begin};
      callee = caller->code;
      rule = caller->rule;
    }
    return {};
  }

  Unwinder& unwinder_;
  Cursor& cursor_;
  ForeignMemory& memory_;
  CodeReader code_;
  CallGraph calls_;
  const uintptr_t limit_;
  UnwindRule rule_;
  Extent module_code_;
  int budget_ = 2000;  // Words and frames that may each take a system call.
};

}  // namespace

Recovery RecoverFramePointer(Unwinder& unwinder, Cursor& cursor,
                             uintptr_t limit) noexcept {
  return Search(unwinder, cursor, limit).Run();
}

}  // namespace jfrw::native
