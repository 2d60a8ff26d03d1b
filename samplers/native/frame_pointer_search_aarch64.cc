// A function that has saved x30 has nearly always saved x29 with it. So what is
// usually missing is the return address of a leaf function such as syscall(),
// which is nowhere in memory. The lowest return address on the stack is then
// the one that the leaf's caller has saved. The call before it names that
// caller, whose instructions must call the leaf with that address saved at
// exactly that distance from sp.
#include <optional>

#include "samplers/native/frame_pointer_search.h"
#include "samplers/native/function_flow_aarch64.h"
#include "samplers/native/go_tables.h"

namespace jfrw::native {
namespace {

using Value = StackState::Value;

class Search {
 public:
  Search(Unwinder& unwinder, Cursor& cursor, uintptr_t limit)
      : unwinder_(unwinder),
        cursor_(cursor),
        memory_(*cursor.foreign),
        code_(&memory_),
        flow_(memory_),
        limit_(limit) {}

  Recovery Run() {
    const auto function = unwinder_.FunctionAt(cursor_.Instruction(), &memory_);
    if (!function) return WithoutEhFrame();
    const UnwindRule& rule = function->rule;
    if (rule.kind != UnwindRule::kOffset && rule.kind != UnwindRule::kIndirect)
      return Recovery::kNotNeeded;
    if (rule.extra >= 0 && cursor_.extra == kUnknownRegister)
      return FindCallerOfLeaf() ? Recovery::kFound : Recovery::kImpossible;
    if (cursor_.Get(rule.base) != kUnknownRegister) return Recovery::kNotNeeded;
    return rule.base == kFp && FindFramePointer(function->code.begin)
               ? Recovery::kFound
               : Recovery::kImpossible;
  }

 private:
  Recovery WithoutEhFrame() {
    const bool lacks_lr = cursor_.extra == kUnknownRegister;
    if (lacks_lr && FindCallerOfLeaf()) return Recovery::kFound;
    const auto module =
        unwinder_.modules().FindByPc(cursor_.Instruction(), &memory_);
    const auto go = FindGoFunction(TablesOf(module ? module->go_module : 0),
                                   cursor_.Instruction());
    if (go) return Recovery::kImpossible;
    if (cursor_.fp != kUnknownRegister) return Recovery::kNotNeeded;
    // The function starts at the nearest prologue that leads here.
    constexpr uintptr_t kReach = 16 << 10;
    int attempts = 4;
    for (uintptr_t at = cursor_.pc; cursor_.pc - at < kReach && attempts > 0;
         at -= 4) {
      const Instruction each = code_.Decode(at);
      if (!each.IsAddImmediate() || each.rd() != kFp || each.rn() != kSp)
        continue;
      --attempts;
      if (FindFramePointer(at)) return Recovery::kFound;
    }
    return Recovery::kNotNeeded;
  }

  // `start` is at or before the instruction that sets x29.
  bool FindFramePointer(uintptr_t start) {
    std::optional<int32_t> depth;
    const auto doubts = flow_.Follow(
        start, [&](uintptr_t pc, Instruction, const StackState& stack) {
          if (pc == cursor_.pc && stack.fp().kind == Value::kFromSp)
            depth = stack.fp().offset - stack.sp().offset;
          return true;
        });
    uintptr_t caller = 0;
    if (!depth || doubts.has_variable_frame ||
        !cursor_.Read(cursor_.sp + *depth + 8, caller) ||
        !IsReturnAddress(WithoutSignature(caller))) {
      return false;
    }
    cursor_.fp = cursor_.sp + *depth;
    return true;
  }

  bool IsReturnAddress(uintptr_t address) {
    constexpr uintptr_t kNearby = 64 << 10;  // A pointer into the stack.
    return address - cursor_.sp >= kNearby &&
           (code_.FollowsCall(address) || code_.IsSignalReturn(address));
  }

  bool FindCallerOfLeaf() {
    constexpr uintptr_t kReach = 1024;
    uintptr_t word = 0;
    for (uintptr_t slot = cursor_.sp;
         slot - cursor_.sp < kReach && slot != limit_ &&
         cursor_.Read(slot, word);
         slot += 8) {
      word = WithoutSignature(word);
      if (IsReturnAddress(word))
        return FindCallIn(flow_.TargetOfCallAt(word - 4), slot);
    }
    return false;
  }

  // Looks for the call of the leaf in a function whose return address is in
  // `slot`. Its other calls of the leaf would give the same frames.
  bool FindCallIn(uintptr_t entry, uintptr_t slot) {
    if (entry == 0) return false;
    std::optional<Cursor> found;
    const auto doubts = flow_.Follow(entry, [&](uintptr_t pc, Instruction next,
                                                const StackState& stack) {
      if (found || !next.IsCall() || stack.saved_lr() != StackState::kFirstLr) {
        return true;
      }
      const uintptr_t top = slot - stack.lr_slot().offset;
      const uintptr_t sp = top + stack.sp().offset;
      if (sp < cursor_.sp ||
          !LeadsToLeaf(flow_.TargetOfCallAt(pc), sp - cursor_.sp)) {
        return true;
      }
      found = cursor_;
      found->extra = pc + 4;
      if (stack.fp().kind == Value::kFromSp)
        found->fp = top + stack.fp().offset;
      return true;
    });
    if (doubts.has_variable_frame) found.reset();
    if (!found) found = FindCallByRules(entry, slot);
    if (!found || !AreCallersPossible(*found)) return false;
    cursor_ = *found;
    return true;
  }

  // The same for calls that no branch leads to, as in a switch or a handler of
  // exceptions.
  std::optional<Cursor> FindCallByRules(uintptr_t entry, uintptr_t slot) {
    constexpr uintptr_t kLongest = 64 << 10;
    const auto function = unwinder_.FunctionAt(entry, &memory_);
    if (!function) return std::nullopt;
    for (uintptr_t pc = entry; pc < function->code.end && pc - entry < kLongest;
         pc += 4) {
      const auto here = code_.Decode(pc).IsCall()
                            ? unwinder_.FunctionAt(pc, &memory_)
                            : std::nullopt;
      if (!here || here->rule.kind != UnwindRule::kOffset ||
          here->rule.base != kSp || here->rule.extra >= 0) {
        continue;
      }
      const uintptr_t sp = slot - here->rule.extra - here->rule.offset;
      if (sp >= cursor_.sp &&
          LeadsToLeaf(flow_.TargetOfCallAt(pc), sp - cursor_.sp)) {
        Cursor found = cursor_;
        found.extra = pc + 4;
        return found;
      }
    }
    return std::nullopt;
  }

  // Whether the code at `entry` comes to the cursor without a call, and with a
  // frame of that size.
  bool LeadsToLeaf(uintptr_t entry, uintptr_t frame_bytes) {
    if (entry == 0) return false;
    bool leads = false;
    int budget = 200;
    flow_.Follow(
        entry, [&](uintptr_t pc, Instruction next, const StackState& stack) {
          leads |= pc == cursor_.pc && stack.lr() == StackState::kFirstLr &&
                   frame_bytes + stack.sp().offset == 0;
          return !leads && !next.IsCall() && --budget > 0;
        });
    return leads;
  }

  // The slot may be left from a call that has returned, among the locals of the
  // true caller. Then some call further up cannot have made the frame below it.
  bool AreCallersPossible(Cursor trial) {
    constexpr int kFrames = 8;
    Frame frame;
    for (int i = 0; i < kFrames && trial.sp != limit_; ++i) {
      const uintptr_t inner = trial.pc;
      const auto function = unwinder_.FunctionAt(trial.Instruction(), &memory_);
      // The registers of a signal frame would replace those of the cursor.
      if (!function || function->rule.kind != UnwindRule::kOffset ||
          trial.Get(function->rule.base) == kUnknownRegister) {
        return true;
      }
      if (unwinder_.Step(trial, frame) != Unwinder::Result::kMoved)
        return false;
      if (code_.TargetOfCall(trial.pc) == 0) continue;
      const uintptr_t entry = flow_.TargetOfCallAt(trial.pc - 4);
      if (i > 1 && !MayLeadTo(entry, function->code, inner)) return false;
    }
    return true;
  }

  bool MayLeadTo(uintptr_t entry, Extent function, uintptr_t return_address) {
    bool leads = function.Holds(entry);
    const auto doubts =
        flow_.Follow(entry, [&](uintptr_t pc, Instruction, const StackState&) {
          leads |= function.Holds(pc) || pc == return_address;
          return !leads;
        });
    return leads || doubts.is_incomplete || doubts.has_variable_frame;
  }

  Unwinder& unwinder_;
  Cursor& cursor_;
  ForeignMemory& memory_;
  CodeReader code_;
  FunctionFlow flow_;
  const uintptr_t limit_;
};

}  // namespace

Recovery RecoverFramePointer(Unwinder& unwinder, Cursor& cursor,
                             uintptr_t limit) noexcept {
  return Search(unwinder, cursor, limit).Run();
}

}  // namespace jfrw::native
