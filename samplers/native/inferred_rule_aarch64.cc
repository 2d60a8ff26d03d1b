#include <algorithm>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <utility>

#include "samplers/native/inferred_rule.h"
#include "samplers/native/stack_state_aarch64.h"

namespace jfrw::native {
namespace {

using Value = StackState::Value;

// One way through the code.
struct Path {
  uintptr_t pc = 0;
  StackState stack;
};

// The rule for a path that is about to jump to `target` and leave its frame.
UnwindRule RuleOf(const StackState& stack, Value target) {
  Value top = stack.sp();
  UnwindRule rule{.kind = UnwindRule::kOffset};
  // As where V8 drops a variable number of arguments.
  if (top.kind == Value::kUnknown &&
      (target.kind == Value::kAtFp || target.kind == Value::kAtSp)) {
    top = Value{target.kind == Value::kAtFp ? Value::kFromFp : Value::kFromSp,
                target.offset}
              .Plus(8);
    rule.kind = UnwindRule::kAtLeast;
  }
  if (top.kind != Value::kFromSp && top.kind != Value::kFromFp) return {};
  const bool is_from_sp = top.kind == Value::kFromSp;
  const auto place = [&](Value value, Value unchanged) {
    if (value == unchanged) return UnwindRule::kUnchanged;
    const bool is_in_frame =
        value.kind == (is_from_sp ? Value::kAtSp : Value::kAtFp) &&
        value.offset < top.offset && (!is_from_sp || value.offset >= 0);
    return is_in_frame ? value.offset - top.offset : UnwindRule::kLost;
  };
  rule.base = is_from_sp ? kSp : kFp;
  rule.offset = top.offset;
  rule.fp = place(stack.fp(), StackState::kFirstFp);
  rule.extra = place(target, StackState::kFirstLr);
  if (rule.fp == UnwindRule::kLost || rule.extra == UnwindRule::kLost)
    return {};
  return rule;
}

// Follows the instructions ahead of a cursor, depth first.
class Inference {
 public:
  Inference(Cursor& cursor, InferenceState& state)
      : cursor_(cursor), state_(state), code_(state.code) {}

  UnwindRule Run() {
    const bool is_call = cursor_.context == nullptr;
    InferenceState::Known& known =
        state_.known[Hash(cursor_.pc) % std::size(state_.known)];
    if (is_call && known.return_address == cursor_.pc) Offer(known.rule);
    if (!found() && IsInSignalReturn()) return {.kind = UnwindRule::kSignal};
    if (!found()) Explore();
    if (state_.lacked_frame_pointer) return {};
    if (is_call && found()) known = {cursor_.pc, rule_};
    if (!found()) Offer(entry_);
    // In a function that has a frame, a jump that frees none is a switch.
    if (!found() && (tail_call_.extra < 0 || !HasFrame())) Offer(tail_call_);
    if (!found() && !is_frameless_ && HasFrame() &&
        HasNoCallerBelowFramePointer())
      Offer(kFramePointerRule);
    return rule_;
  }

 private:
  static size_t Hash(uintptr_t address) {
    return address * 0x9E3779B97F4A7C15 >> 53;
  }

  bool found() const { return rule_.kind != UnwindRule::kNone; }

  bool IsInSignalReturn() {
    return code_.IsSignalReturn(cursor_.pc) ||
           (cursor_.context != nullptr && code_.IsSignalReturn(cursor_.pc - 4));
  }

  // Whether the function has saved its return address. x30 keeps that until
  // the first call.
  bool HasFrame() {
    uintptr_t saved = 0;
    return cursor_.context == nullptr || calls_unsaved_ ||
           (cursor_.Read(cursor_.fp + 8, saved) && saved == cursor_.extra);
  }

  void Explore() {
    constexpr int kMaxInstructions = 8000;
    const int limit = std::max(state_.budget - kMaxInstructions, 0);
    pending_[waiting_++] = {.pc = cursor_.pc};
    while (waiting_ > 0 && !found() && !state_.lacked_frame_pointer) {
      Path path = pending_[--waiting_];
      if (!IsNew(path.pc)) continue;
      while (state_.budget > limit && Advance(path)) --state_.budget;
    }
  }

  // When there is no room, the highest target goes: compilers put slow paths
  // and failures after the epilogue.
  void Postpone(Path path, uintptr_t target) {
    if (targets_[Hash(target)]) return;
    path.pc = target;
    Path& slot = waiting_ < std::size(pending_)
                     ? pending_[waiting_++] = path
                     : *std::ranges::max_element(pending_, {}, &Path::pc);
    if (target < slot.pc) slot = path;
  }

  // Returns false, which ends the path.
  bool Offer(const UnwindRule& rule) {
    if (rule.kind == UnwindRule::kNone) return false;
    if ((rule.base == kFp && cursor_.fp == kUnknownRegister) ||
        (rule.extra == UnwindRule::kUnchanged &&
         cursor_.extra == kUnknownRegister)) {
      state_.lacked_frame_pointer = true;
    }
    Cursor trial = cursor_;
    if (MoveToCaller(rule, trial.Get(rule.base) + rule.offset, trial) &&
        (code_.FollowsCall(trial.pc) || code_.IsSignalReturn(trial.pc))) {
      rule_ = rule;
    }
    cursor_.readable = trial.readable;
    return false;
  }

  bool IsNew(uintptr_t target) {
    const size_t bit = Hash(target);
    const bool is_new = !targets_[bit];
    targets_[bit] = true;
    return is_new;
  }

  // Runs one instruction. False if the path ends there.
  bool Advance(Path& path) {
    const uintptr_t pc = std::exchange(path.pc, path.pc + 4);
    const Instruction next = code_.Decode(pc);
    StackState& stack = path.stack;
    if (next.IsDeadEnd()) return false;
    if (next.IsReturn()) {
      const Value target = stack.Get(std::min<uint8_t>(next.rn(), kLr));
      is_frameless_ |=
          stack.fp() == StackState::kFirstFp && target.kind != Value::kUnknown;
      return Offer(RuleOf(stack, target));
    }
    if (next.IsJump()) {
      path.pc = next.Target(pc);
      return IsNew(path.pc);
    }
    if (next.IsIndirectJump()) {
      // Tail calls go through x16 or x17, which `bti c` accepts.
      if (tail_call_.kind == UnwindRule::kNone &&
          (stack.lr() != StackState::kFirstLr || next.rn() / 2 == 8)) {
        tail_call_ = RuleOf(stack, stack.lr());
      }
      return false;
    }
    if (next.IsBranch()) Postpone(path, next.Target(pc));
    if (next.IsCall() && stack.lr() == StackState::kFirstLr &&
        stack.saved_lr() != StackState::kFirstLr) {
      calls_unsaved_ = true;
    }
    const Value earlier_slot = stack.lr_slot();
    stack.Run(next);
    return stack.lr_slot() == earlier_slot || AfterPrologue(stack);
  }

  // The path has just saved x30. After a call, it has run past one that never
  // returns, into another function.
  bool AfterPrologue(const StackState& stack) {
    if (stack.saved_lr() != StackState::kFirstLr) return false;
    if (entry_.kind == UnwindRule::kNone && cursor_.context != nullptr) {
      // Part of the frame may have been made already.
      entry_ = {.kind = UnwindRule::kAtLeast};
    }
    return true;
  }

  // If x29 were a caller's, this frame's return address would lie below it.
  bool HasNoCallerBelowFramePointer() {
    constexpr uintptr_t kMaxBytes = 2048;
    constexpr int kCostOfSystemCall = 50;
    if (cursor_.fp == kUnknownRegister) state_.lacked_frame_pointer = true;
    // The callee's record led here, and its locals may lie above that.
    if (cursor_.sp_is_lower_bound) return cursor_.fp - cursor_.sp <= kMaxBytes;
    if (cursor_.fp - cursor_.sp > kMaxBytes) return false;
    for (uintptr_t slot = cursor_.sp; slot < cursor_.fp; slot += 8) {
      uintptr_t word = 0;
      state_.budget -= kCostOfSystemCall;
      if (state_.budget < 0 || !cursor_.Read(slot, word) ||
          code_.FollowsCall(WithoutSignature(word)))
        return false;
    }
    return true;
  }

  Cursor& cursor_;
  InferenceState& state_;
  CodeReader& code_;
  UnwindRule rule_;
  UnwindRule entry_;  // If a prologue lies ahead.
  UnwindRule tail_call_;
  bool calls_unsaved_ = false;  // Some path calls without saving x30 first.
  bool is_frameless_ = false;   // Some path returns with x29 as it is.

  size_t waiting_ = 0;
  Path pending_[12];
  std::bitset<2048> targets_;  // Hashes of the jumps' targets that were taken.
};

}  // namespace

UnwindRule InferRule(Cursor& cursor, InferenceState& state) noexcept {
  return Inference(cursor, state).Run();
}

}  // namespace jfrw::native
