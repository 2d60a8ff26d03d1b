#ifndef JFRW_SAMPLERS_NATIVE_INSTRUCTION_X86_64_H_
#define JFRW_SAMPLERS_NATIVE_INSTRUCTION_X86_64_H_

#include <cstdint>

namespace jfrw::native {

// As much of an instruction as following the stack needs.
struct Instruction {
  // Reads only the instruction's own bytes. Async-signal-safe.
  static Instruction Decode(const uint8_t* code) noexcept;

  static constexpr uint16_t kTwoByte = 0x100;  // Added after an 0F.
  static constexpr uint16_t kOther = 0xFFFF;   // A vector or three-byte opcode.
  static constexpr uint8_t kNoRegister = 16;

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

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_INSTRUCTION_X86_64_H_
