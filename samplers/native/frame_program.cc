#include "samplers/native/frame_program.h"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <utility>

namespace jfrw::native {
namespace {

using Saved = UnwindRule::Saved;

constexpr Saved kReturnSlot = -8;
constexpr Saved kUndefined = 3;
constexpr Saved kPushedByPlt = 4;  // At 8 bytes above the CFA.

struct Row {
  UnwindRule rule;
  Saved return_address =
      kHasLinkRegister ? UnwindRule::kUnchanged : UnwindRule::kLost;
};

// What an expression has computed: a constant, or a register plus a constant,
// perhaps read from memory with another added.
struct Term {
  static constexpr uint8_t kConstant = 0xFF;
  uint64_t value = 0;
  uint64_t addend = 0;
  uint8_t base = kConstant;
  bool indirect = false;
};

// Follows what toolchains emit for PLTs, realigned stacks and hand-written
// cryptography. False for anything else.
bool Evaluate(DwarfReader in, uintptr_t pc, Term& result) {
  Term stack[4];
  size_t size = 0;
  while (in.more()) {
    const uint8_t op = in.Byte();
    const bool is_literal = op >= 0x30 && op <= 0x4F;
    if (is_literal ||
        (op >= 0x70 && op <= 0x70 + std::min<int>(kPc, 31))) {  // lit, breg
      if (size == std::size(stack)) return false;
      const auto base = static_cast<uint8_t>(op - 0x70);
      const uint64_t value = is_literal ? op - 0x30 : in.Signed();
      stack[size++] = is_literal    ? Term{value}
                      : base == kPc ? Term{pc + value}
                                    : Term{.value = value, .base = base};
      continue;
    }
    if (size == 0) return false;
    if (op == 0x06) {  // deref
      if (std::exchange(stack[size - 1].indirect, true)) return false;
      continue;
    }
    const Term right = op == 0x23 ? Term{in.Unsigned()} : stack[--size];
    if (size == 0 || right.base != Term::kConstant || right.indirect)
      return false;
    Term& left = stack[size - 1];
    if (op == 0x22 || op == 0x23) {  // plus, plus_uconst
      (left.indirect ? left.addend : left.value) += right.value;
      continue;
    }
    if (left.base != Term::kConstant || left.indirect) return false;
    if (op == 0x1A) {
      left.value &= right.value;
    } else if (op == 0x2A) {
      left.value = left.value >= right.value ? 1 : 0;
    } else if (op == 0x24) {
      left.value <<= right.value & 63;
    } else {
      return false;
    }
  }
  if (size != 1 || !in.ok()) return false;
  result = stack[0];
  return result.base != Term::kConstant;
}

class Interpreter {
 public:
  Interpreter(const FrameProgram& program, uintptr_t pc)
      : program_(program), pc_(pc), location_(program.start) {}

  UnwindRule Run() {
    if (!Execute(program_.cie_instructions)) return {};
    initial_ = row_;
    if (!Execute(program_.fde_instructions)) return {};
    const Saved where = row_.return_address;
    if (where == kUndefined) return {.kind = UnwindRule::kRoot};
    if (!kHasLinkRegister)
      return where == kReturnSlot ? row_.rule : UnwindRule{};
    if (where == kPushedByPlt) return RuleInLazyBinding();
    row_.rule.extra =
        where == UnwindRule::kUnchanged && program_.return_column != kExtra
            ? InRegister(program_.return_column)
            : where;
    return row_.rule;
  }

  bool is_in_lazy_binding() const {
    return row_.return_address == kPushedByPlt;
  }

 private:
  // glibc's _dl_runtime_resolve leaves out of its frame the 16 bytes that the
  // PLT has pushed, with x30 in the upper half. It pops them at its end.
  UnwindRule RuleInLazyBinding() const {
    UnwindRule rule = row_.rule;
    if (rule.offset > INT32_MAX - 16) return {};
    rule.offset += 16;
    rule.extra = rule.offset == 0 ? UnwindRule::kUnchanged : -8;
    if (rule.fp < 0)
      rule.fp = rule.fp < -4096 ? UnwindRule::kLost : rule.fp - 16;
    return rule;
  }

  bool Execute(DwarfReader in) {
    while (in.more() && location_ <= pc_) Step(in);
    return in.ok();
  }

  uint64_t Scaled(uint64_t factored) const {
    return factored * program_.data_factor;
  }

  static Saved At(uint64_t offset) {
    const auto value = static_cast<int64_t>(offset);
    if (kHasLinkRegister && value == 8) return kPushedByPlt;
    return std::in_range<Saved>(value) && value < 0 ? static_cast<Saved>(value)
                                                    : UnwindRule::kLost;
  }

  static Saved InRegister(uint64_t number) {
    return kHasLinkRegister && number < kSp
               ? static_cast<Saved>(UnwindRule::kInRegister + number)
               : UnwindRule::kLost;
  }

  void Save(uint64_t number, Saved where) {
    const Saved known = where == kUndefined || where == kPushedByPlt
                            ? UnwindRule::kLost
                            : where;
    if (number == kFp) row_.rule.fp = known;
    if (number == kExtra) row_.rule.extra = known;
    if (number == program_.return_column) row_.return_address = where;
  }

  void Restore(uint64_t number) {
    Save(number, number == program_.return_column ? initial_.return_address
                 : number == kFp                  ? initial_.rule.fp
                                                  : initial_.rule.extra);
  }

  void SetCfa(Term term) {
    const auto offset = static_cast<int64_t>(term.value);
    const auto addend = static_cast<int64_t>(term.addend);
    UnwindRule& rule = row_.rule;
    rule.base = term.base;
    rule.offset = static_cast<int32_t>(offset);
    rule.addend = static_cast<int16_t>(addend);
    const bool fits =
        term.base < kPc && rule.offset == offset && rule.addend == addend;
    rule.kind = !fits           ? UnwindRule::kNone
                : term.indirect ? UnwindRule::kIndirect
                                : UnwindRule::kOffset;
  }

  void SetCfa(uint64_t base, uint64_t offset) {
    SetCfa({.value = offset,
            .base = base < kPc ? static_cast<uint8_t>(base) : Term::kConstant});
  }

  void Step(DwarfReader& in) {
    const uint8_t op = in.Byte();
    const uint8_t low = op & 0x3F;
    switch (op >> 6) {
      case 1:
        location_ += low * program_.code_factor;
        return;
      case 2:
        return Save(low, At(Scaled(in.Unsigned())));
      case 3:
        return Restore(low);
      default:
        return StepExtended(op, in);
    }
  }

  // The comments are the names of DW_CFA constants.
  void StepExtended(uint8_t op, DwarfReader& in) {
    const bool names_register = (op >= 0x05 && op <= 0x09) || op == 0x0C ||
                                op == 0x0D ||
                                (op >= 0x10 && op <= 0x16 && op != 0x13);
    const uint64_t number = names_register ? in.Unsigned() : 0;
    Term term;
    switch (op) {
      case 0x00:  // nop
        return;
      case 0x02:  // advance_loc1, 2 and 4
        location_ += in.Byte() * program_.code_factor;
        return;
      case 0x03:
        location_ += in.Fixed<uint16_t>() * program_.code_factor;
        return;
      case 0x04:
        location_ += in.Fixed<uint32_t>() * program_.code_factor;
        return;
      case 0x05:  // offset_extended
        return Save(number, At(Scaled(in.Unsigned())));
      case 0x06:  // restore_extended
        return Restore(number);
      case 0x07:  // undefined
        return Save(number, kUndefined);
      case 0x08:  // same_value
        return Save(number, UnwindRule::kUnchanged);
      case 0x09:  // register
        return Save(number, InRegister(in.Unsigned()));
      case 0x14:  // val_offset, val_offset_sf
      case 0x15:
        in.Unsigned();
        return Save(number, UnwindRule::kLost);
      case 0x0A:  // remember_state
        if (remembered_count_ == std::size(remembered_)) return in.Fail();
        remembered_[remembered_count_++] = row_;
        return;
      case 0x0B:  // restore_state
        if (remembered_count_ == 0) return in.Fail();
        row_ = remembered_[--remembered_count_];
        return;
      case 0x0C:  // def_cfa
        return SetCfa(number, in.Unsigned());
      case 0x0D:  // def_cfa_register
        return SetCfa(number, row_.rule.offset);
      case 0x0E:  // def_cfa_offset
        return SetCfa(row_.rule.base, in.Unsigned());
      case 0x0F:  // def_cfa_expression
        return SetCfa(Evaluate(in.Take(in.Unsigned()), pc_, term) ? term
                                                                  : Term{});
      case 0x10:  // expression, val_expression
      case 0x16: {
        const bool at_fp = Evaluate(in.Take(in.Unsigned()), pc_, term) &&
                           op == 0x10 && term.base == kFp && term.value == 0 &&
                           !term.indirect;
        return Save(number, at_fp ? UnwindRule::kAtFp : UnwindRule::kLost);
      }
      case 0x11:  // offset_extended_sf
        return Save(number, At(Scaled(in.Signed())));
      case 0x12:  // def_cfa_sf
        return SetCfa(number, Scaled(in.Signed()));
      case 0x13:  // def_cfa_offset_sf
        return SetCfa(row_.rule.base, Scaled(in.Signed()));
      // Every return address loses its signature, whether it has one or not.
      case 0x2C:  // AARCH64_negate_ra_state_with_pc
      case 0x2D:  // AARCH64_negate_ra_state
        if (!kHasLinkRegister) in.Fail();
        return;
      case 0x2E:  // GNU_args_size
        in.Unsigned();
        return;
      default:
        return in.Fail();
    }
  }

  const FrameProgram& program_;
  const uintptr_t pc_;
  uintptr_t location_;
  Row row_;
  Row initial_;
  Row remembered_[4];
  size_t remembered_count_ = 0;
};

}  // namespace

UnwindRule FrameProgram::RuleAt(uintptr_t pc) const noexcept {
  // _dl_runtime_resolve mentions x30 only after its first instruction, a `bti`.
  if (kHasLinkRegister && pc == start) {
    Interpreter next(*this, pc + kInstructionAlignment);
    const UnwindRule rule = next.Run();
    if (next.is_in_lazy_binding() && rule.offset == 16) return rule;
  }
  return Interpreter(*this, pc).Run();
}

}  // namespace jfrw::native
