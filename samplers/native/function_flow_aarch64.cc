#include "samplers/native/function_flow_aarch64.h"

#include <algorithm>
#include <cstddef>
#include <iterator>

namespace jfrw::native {
namespace {

using Value = StackState::Value;

struct FlowPath {
  uintptr_t pc = 0;
  StackState stack;
};

// The targets of branches, each with the state in which it was first reached.
class Targets {
 public:
  explicit Targets(FunctionFlow::Doubts& doubts) : doubts_(doubts) {}

  void Add(uintptr_t pc, const StackState& stack) {
    if (Has(pc, stack)) return;
    if (count_ == std::size(paths_)) {
      doubts_.is_incomplete = true;
    } else {
      paths_[count_++] = {pc, stack};
    }
  }

  bool Has(uintptr_t pc, const StackState& stack) {
    const FlowPath* const known =
        std::ranges::find(paths_, paths_ + count_, pc, &FlowPath::pc);
    if (known == paths_ + count_) return false;
    doubts_.has_variable_frame |= stack.fp().kind == Value::kFromSp &&
                                  known->stack.fp() == stack.fp() &&
                                  known->stack.sp() != stack.sp();
    return true;
  }

  const FlowPath* Next() { return done_ < count_ ? &paths_[done_++] : nullptr; }

 private:
  FunctionFlow::Doubts& doubts_;
  size_t count_ = 0;
  size_t done_ = 0;
  FlowPath paths_[128];
};

}  // namespace

uintptr_t FunctionFlow::PointerAt(uintptr_t slot) {
  uintptr_t pointer = 0;
  memory_.Copy(&pointer, slot, sizeof pointer);
  return WithoutSignature(pointer);
}

uintptr_t FunctionFlow::ThroughPlt(uintptr_t address) {
  const uintptr_t slot = code_.SlotOfStub(address);
  return slot != 0 ? PointerAt(slot) : address;
}

uintptr_t FunctionFlow::TargetOfCallAt(uintptr_t pc) noexcept {
  const Instruction call = code_.Decode(pc);
  if (call.IsDirectCall()) return ThroughPlt(call.Target(pc));
  if (!call.IsIndirectCall()) return 0;
  // -fno-plt gives an adrp and a ldr, among the moves of the arguments.
  constexpr uintptr_t kReach = 64;
  Instruction load;
  for (uintptr_t at = pc - 4; pc - at <= kReach; at -= 4) {
    const Instruction each = code_.Decode(at);
    if (each.IsCall() || !each.FallsThrough()) break;
    if (each.IsBranch() || each.rd() != (load.IsLoad() ? load : call).rn())
      continue;
    if (load.IsLoad() && each.IsAdrp())
      return PointerAt(each.Target(at) + load.LoadOffset());
    if (load.IsLoad() || !each.IsLoad()) break;
    load = each;
  }
  return 0;
}

FunctionFlow::Doubts FunctionFlow::Follow(uintptr_t entry,
                                          Visit visit) noexcept {
  Doubts doubts;
  Targets targets(doubts);
  targets.Add(entry, {});
  while (const FlowPath* const start = targets.Next()) {
    StackState stack = start->stack;
    for (uintptr_t pc = start->pc; pc == start->pc || !targets.Has(pc, stack);
         pc += 4) {
      const Instruction next = code_.Decode(pc);
      doubts.is_incomplete |= --budget_ < 0 || next.IsIndirectJump();
      if (budget_ < 0 || !visit(pc, next, stack)) break;
      if (next.IsJump()) targets.Add(ThroughPlt(next.Target(pc)), stack);
      if (next.IsBranch()) targets.Add(next.Target(pc), stack);
      if (!next.FallsThrough()) break;
      stack.Run(next);
      // A second prologue follows a call that never returns.
      if (stack.lr_slot().kind != Value::kUnknown &&
          stack.saved_lr() != StackState::kFirstLr) {
        break;
      }
      if (stack.sp().kind != Value::kFromSp) {
        doubts.has_variable_frame = true;
        break;
      }
    }
  }
  return doubts;
}

}  // namespace jfrw::native
