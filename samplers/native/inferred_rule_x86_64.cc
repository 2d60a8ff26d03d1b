#include <algorithm>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

#include "samplers/native/inferred_rule.h"
#include "samplers/native/instruction_x86_64.h"

namespace jfrw::native {

namespace {

// One way through the code. Offsets are from the cursor's stack pointer.
struct Path {
  static constexpr int32_t kNowhere = INT32_MIN;
  static constexpr int32_t kOverwritten = INT32_MIN + 1;

  void Save(int64_t slot) {
    if (rbp_slot == kNowhere) saved_slot = static_cast<int32_t>(slot);
  }
  // What the path itself has saved is not on the stack yet.
  void Restore(int64_t slot) {
    rbp_slot = !knows_sp            ? kOverwritten
               : slot == saved_slot ? kNowhere
                                    : static_cast<int32_t>(slot);
  }

  uintptr_t pc = 0;
  int32_t sp = 0;
  // Where rbp was last loaded from; kNowhere while it has the cursor's value.
  int32_t rbp_slot = kNowhere;
  int32_t saved_slot = kNowhere;  // Where the path has stored that value.
  bool knows_sp = true;
  // It may have run past a call that never returns, into another function.
  bool after_call = false;
};

// leave; mov rsp, rbp; lea rsp, [rbp + n]; or V8's mov rbp, [rbp].
bool LeavesFrame(const Instruction& next) {
  const bool at_rbp = next.in_memory && next.base == kEncodedRbp;
  return next.opcode == 0xC9 || next.IsMove(kEncodedRsp, kEncodedRbp) ||
         (next.opcode == 0x8D && at_rbp && next.reg == kEncodedRsp) ||
         (next.opcode == 0x8B && at_rbp && next.reg == kEncodedRbp &&
          next.displacement == 0 && next.wide);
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
    if (rule_.kind == UnwindRule::kNone) Explore();
    if (state_.lacked_frame_pointer) return {};
    if (is_call && rule_.kind != UnwindRule::kNone) known = {cursor_.pc, rule_};
    // In a function that has a frame, a jump that frees none is a switch.
    if (rule_.kind == UnwindRule::kNone &&
        (!has_frame_ || tail_call_.offset > 8))
      Offer(tail_call_);
    if (rule_.kind == UnwindRule::kNone && !is_frameless_ &&
        HasNoCallerBelowFramePointer())
      Offer(kFramePointerRule);
    return rule_;
  }

 private:
  static size_t Hash(uintptr_t address) {
    return address * 0x9E3779B97F4A7C15 >> 53;
  }

  void Explore() {
    constexpr int kMaxInstructions = 8000;
    const int limit = std::max(state_.budget - kMaxInstructions, 0);
    pending_[waiting_++] = {.pc = cursor_.pc};
    while (waiting_ > 0 && rule_.kind == UnwindRule::kNone &&
           !state_.lacked_frame_pointer) {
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

  // For a path that has the return address `above` its stack pointer.
  static UnwindRule RuleOf(const Path& path, int32_t above) {
    const int32_t frame = path.sp + above + 8;
    if (!path.knows_sp || frame < 8) return {};
    UnwindRule rule{.offset = frame,
                    .extra = UnwindRule::kLost,
                    .kind = UnwindRule::kOffset};
    if (path.rbp_slot == Path::kNowhere) return rule;
    const int64_t slot = int64_t{path.rbp_slot} - frame;
    if (slot >= -8 || slot < INT16_MIN) return {};
    rule.fp = static_cast<UnwindRule::Saved>(slot);
    return rule;
  }

  // Returns false, which ends the path.
  bool Offer(const UnwindRule& rule) {
    if (rule.kind == UnwindRule::kNone) return false;
    if (rule.base == kRbp && cursor_.fp == kUnknownRegister)
      state_.lacked_frame_pointer = true;
    const uintptr_t frame = cursor_.Get(rule.base) + rule.offset;
    uintptr_t caller = 0;
    if (frame > cursor_.sp && cursor_.Read(frame - 8, caller) &&
        code_.FollowsCall(caller)) {
      rule_ = rule;
    }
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
    const Instruction next = code_.Decode(path.pc);
    path.pc += next.size;
    const uintptr_t target = path.pc + next.immediate;
    if (next.IsDeadEnd()) return false;
    if (next.IsReturn()) {
      is_frameless_ |= path.rbp_slot == Path::kNowhere;
      return Offer(RuleOf(path, 0));
    }
    if (LeavesFrame(next))
      return path.rbp_slot == Path::kNowhere && Offer(kFramePointerRule);
    if (next.IsMove(kEncodedRbp, kEncodedRsp)) {
      return cursor_.context != nullptr && !path.after_call &&
             Offer(RuleOf(path, 8));
    }
    if (next.IsJump()) {
      path.pc = target;
      return IsNew(target);
    }
    if (next.IsIndirectJump()) {
      if (cursor_.context != nullptr && !path.after_call &&
          tail_call_.kind == UnwindRule::kNone) {
        tail_call_ = RuleOf(path, 0);
      }
      return false;
    }
    if (next.IsBranch()) {
      Postpone(path, target);
    } else if (next.IsCall()) {
      has_frame_ |= path.sp >= 0;
      path.after_call = true;
    } else {
      MoveStack(next, path);
    }
    return true;
  }

  static void MoveStack(const Instruction& next, Path& path) {
    constexpr int64_t kLargestFrame = 1 << 28;
    const int op = next.opcode;
    const bool on_rsp = next.base == kEncodedRsp;
    const bool adds = (op == 0x81 || op == 0x83) && on_rsp && !next.in_memory;
    int64_t sp = path.sp;
    if (next.IsPush()) {
      sp -= 8;
      if (op == 0x55 && next.base == kEncodedRbp) path.Save(sp);
    } else if (next.IsPop()) {
      if (op == 0x5D && next.base == kEncodedRbp) path.Restore(sp);
      if (op == 0x5C && on_rsp) path.knows_sp = false;
      sp += 8;
    } else if (op == 0x89 && next.reg == kEncodedRbp && on_rsp) {
      path.Save(sp + next.displacement);
    } else if (op == 0x8B && next.reg == kEncodedRbp && on_rsp) {
      path.Restore(sp + next.displacement);
    } else if (next.Writes(kEncodedRbp)) {
      path.rbp_slot = Path::kOverwritten;
    } else if (adds && ((next.reg & 7) == 0 || (next.reg & 7) == 5)) {
      sp += (next.reg & 7) == 0 ? next.immediate : -next.immediate;
    } else if (op == 0x8D && next.reg == kEncodedRsp && on_rsp) {
      sp += next.displacement;
    } else if (next.Writes(kEncodedRsp)) {
      path.knows_sp = false;
    }
    if (sp < -kLargestFrame || sp > kLargestFrame) path.knows_sp = false;
    path.sp = path.knows_sp ? static_cast<int32_t>(sp) : 0;
  }

  // If rbp were a caller's, this frame's return address would lie below it.
  bool HasNoCallerBelowFramePointer() {
    constexpr uintptr_t kMaxBytes = 2048;
    constexpr int kCostOfSystemCall = 50;
    if (cursor_.fp - cursor_.sp > kMaxBytes) return false;
    for (uintptr_t slot = cursor_.sp; slot <= cursor_.fp; slot += 8) {
      uintptr_t word = 0;
      state_.budget -= kCostOfSystemCall;
      if (state_.budget < 0 || !cursor_.Read(slot, word) ||
          code_.FollowsCall(word))
        return false;
    }
    return true;
  }

  Cursor& cursor_;
  InferenceState& state_;
  CodeReader& code_;
  UnwindRule rule_;
  UnwindRule tail_call_;
  bool has_frame_ = false;     // Some path calls without making one.
  bool is_frameless_ = false;  // Some path returns with rbp as it is.

  size_t waiting_ = 0;
  Path pending_[16];
  std::bitset<2048> targets_;  // Hashes of the jumps' targets that were taken.
};

}  // namespace

UnwindRule InferRule(Cursor& cursor, InferenceState& state) noexcept {
  return Inference(cursor, state).Run();
}

}  // namespace jfrw::native
