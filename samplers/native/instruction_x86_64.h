#ifndef JFRW_SAMPLERS_NATIVE_INSTRUCTION_X86_64_H_
#define JFRW_SAMPLERS_NATIVE_INSTRUCTION_X86_64_H_

#include <cstdint>
#include <cstring>

namespace jfrw::native {

// As instructions encode them.
inline constexpr uint8_t kEncodedRsp = 4;
inline constexpr uint8_t kEncodedRbp = 5;

// As much of an instruction as following the stack needs.
struct Instruction {
  // Reads only the instruction's own bytes. Async-signal-safe.
  static Instruction Decode(const uint8_t* code) noexcept;

  static constexpr uint16_t kTwoByte = 0x100;  // Added after an 0F.
  static constexpr uint16_t kOther = 0xFFFF;   // A vector or three-byte opcode.
  static constexpr uint8_t kNoRegister = 16;

  // Whether it is arithmetic or a move whose result goes to that register.
  bool Writes(uint8_t number) const {
    const bool is_arithmetic = opcode < 0x38 && (opcode & 5) == 1;
    const bool to_reg = (is_arithmetic && (opcode & 2) != 0) ||
                        opcode == 0x8B || opcode == 0x8D || opcode == 0x87 ||
                        opcode == 0x63 || opcode >> 4 == (kTwoByte + 0x40) >> 4;
    const bool to_base = (is_arithmetic && (opcode & 2) == 0) ||
                         opcode == 0x89 || opcode == 0x87 || opcode == 0xC7 ||
                         opcode >> 3 == 0xB8 >> 3 ||
                         ((opcode == 0x81 || opcode == 0x83) && (reg & 7) != 7);
    return (to_reg && reg == number) ||
           (to_base && !in_memory && base == number);
  }
  bool IsMove(uint8_t to, uint8_t from) const {
    return wide && !in_memory &&
           ((opcode == 0x89 && base == to && reg == from) ||
            (opcode == 0x8B && reg == to && base == from));
  }
  bool IsPush() const {
    return opcode >> 3 == 0x50 >> 3 || opcode == 0x68 || opcode == 0x6A ||
           opcode == 0x9C || (opcode == 0xFF && (reg & 7) == 6);
  }
  bool IsPop() const {
    return opcode >> 3 == 0x58 >> 3 || opcode == 0x8F || opcode == 0x9D;
  }
  bool IsCall() const {
    return opcode == 0xE8 || (opcode == 0xFF && (reg & 7) == 2);
  }
  bool IsJump() const { return opcode == 0xEB || opcode == 0xE9; }
  bool IsIndirectJump() const { return opcode == 0xFF && (reg & 7) == 4; }
  bool IsBranch() const {
    return opcode >> 4 == 7 || opcode >> 4 == (kTwoByte + 0x80) >> 4;
  }
  bool IsReturn() const { return opcode == 0xC3 || opcode == 0xC2; }
  // hlt, ud2, int3, and zeros, which are padding or data.
  bool IsDeadEnd() const {
    return size == 0 || opcode == 0xF4 || opcode == kTwoByte + 0x0B ||
           (opcode == 0 && reg == 0 && base == 0) || opcode == 0xCC;
  }
  bool FallsThrough() const {
    return !IsJump() && !IsIndirectJump() && !IsReturn() && !IsDeadEnd();
  }

  int64_t immediate = 0;
  int32_t displacement = 0;
  uint16_t opcode = kOther;
  uint8_t size = 0;   // 0 if we cannot decode it.
  bool wide = false;  // Has 64-bit operands.
  bool in_memory = false;
  // Registers by their encoding. `reg` may instead extend the opcode. `base` is
  // the other operand, or the register in the opcode; for memory that is not a
  // register plus `displacement`, it is kNoRegister.
  uint8_t reg = 0;
  uint8_t base = kNoRegister;
};

// Whether the instruction at `code` is a jump through a pointer, as in a PLT,
// where some linkers give no rules. It reads up to 7 bytes.
inline bool IsJumpStub(const uint8_t* code) noexcept {
  constexpr uint8_t kEndBranch[] = {0xF3, 0x0F, 0x1E, 0xFA};
  if (std::memcmp(code, kEndBranch, sizeof kEndBranch) == 0)
    code += sizeof kEndBranch;
  if (code[0] == 0xF2) ++code;  // bnd
  return code[0] == 0xFF && code[1] == 0x25;
}

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_INSTRUCTION_X86_64_H_
