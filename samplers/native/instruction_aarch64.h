#ifndef JFRW_SAMPLERS_NATIVE_INSTRUCTION_AARCH64_H_
#define JFRW_SAMPLERS_NATIVE_INSTRUCTION_AARCH64_H_

#include <cstdint>

namespace jfrw::native {

// As much of an A64 instruction as following calls and jumps needs.
struct Instruction {
  static constexpr uint32_t kLoadSigreturnNumber = 0xD2801168;  // mov x8, #139
  static constexpr uint32_t kSupervisorCall = 0xD4000001;       // svc #0

  uint32_t Field(int low, int bits) const {
    return word >> low & ((1U << bits) - 1);
  }
  int64_t SignedField(int low, int bits) const {
    return static_cast<int32_t>(word << (32 - low - bits)) >> (32 - bits);
  }
  bool Is(uint32_t mask, uint32_t value) const {
    return (word & mask) == value;
  }

  // The destination or transferred register, the first source or base, and the
  // second source.
  uint8_t rd() const { return Field(0, 5); }
  uint8_t rn() const { return Field(5, 5); }
  uint8_t rm() const { return Field(16, 5); }

  bool IsJump() const { return Is(0xFC000000, 0x14000000); }
  bool IsDirectCall() const { return Is(0xFC000000, 0x94000000); }
  // These three include the forms that authenticate their target.
  bool IsIndirectJump() const { return Is(0xFEE00000, 0xD6000000); }
  bool IsIndirectCall() const { return Is(0xFEE00000, 0xD6200000); }
  bool IsReturn() const { return Is(0xFFE00000, 0xD6400000); }
  bool IsCall() const { return IsDirectCall() || IsIndirectCall(); }
  // b.cond, cbz, cbnz, tbz and tbnz.
  bool IsBranch() const {
    return Is(0xFF000000, 0x54000000) || Is(0x7C000000, 0x34000000);
  }
  // udf, which zeros are, brk and hlt.
  bool IsDeadEnd() const {
    return word >> 16 == 0 || Is(0xFFE00000, 0xD4200000) ||
           Is(0xFFE00000, 0xD4400000);
  }
  bool FallsThrough() const {
    return !IsJump() && !IsIndirectJump() && !IsReturn() && !IsDeadEnd();
  }
  // nop, bti, and signing or authenticating x17 or x30.
  bool IsHint() const { return Is(0xFFFFF01F, 0xD503201F); }
  bool IsAdrp() const { return Is(0x9F000000, 0x90000000); }
  // ldr xd, [xn, #LoadOffset()]
  bool IsLoad() const { return Is(0xFFC00000, 0xF9400000); }
  // add xd, xn, #Immediate(), which stands for `sub` and `mov` with sp too.
  bool IsAddImmediate() const { return Is(0xBF800000, 0x91000000); }

  uint32_t LoadOffset() const { return 8 * Field(10, 12); }
  int64_t Immediate() const {
    const int64_t size = int64_t{Field(10, 12)} << 12 * Field(22, 1);
    return Field(30, 1) != 0 ? -size : size;
  }

  // Of a jump, branch, direct call or adrp at `pc`.
  uintptr_t Target(uintptr_t pc) const {
    if (IsAdrp())
      return (pc & ~0xFFFUL) + (SignedField(5, 19) * 4 + Field(29, 2)) * 4096;
    if (IsJump() || IsDirectCall()) return pc + 4 * SignedField(0, 26);
    return pc + 4 * SignedField(5, Is(0x7E000000, 0x36000000) ? 14 : 19);
  }

  uint32_t word = 0;
};

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_INSTRUCTION_AARCH64_H_
