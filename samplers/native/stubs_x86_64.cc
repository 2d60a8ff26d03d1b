#include <utility>

#include "samplers/native/instruction_x86_64.h"
#include "samplers/native/stubs.h"

namespace jfrw::native {
namespace {

// The instruction at `address`, or after an endbr64 there, and its end.
std::pair<Instruction, uintptr_t> FirstInstruction(uintptr_t address) {
  constexpr uint16_t kEndBranch = Instruction::kTwoByte + 0x1E;
  uint8_t code[48] = {};
  CopyMemory(code, address, 16);
  const size_t skip = Instruction::Decode(code).opcode == kEndBranch ? 4 : 0;
  const Instruction first = Instruction::Decode(code + skip);
  return {first, address + skip + first.size};
}

}  // namespace

UnwindRule RuleOfStub(const Cursor& cursor) noexcept {
  const uintptr_t pc = cursor.pc;
  if (cursor.context != nullptr && cursor.foreign == nullptr &&
      internal::IsReadable(pc) && internal::IsReadable(pc + 7) &&
      IsJumpStub(reinterpret_cast<const uint8_t*>(pc))) {
    return {.offset = 8, .kind = UnwindRule::kOffset};
  }
  return {};
}

uintptr_t TargetOfStub(uintptr_t address) noexcept {
  const auto [jump, end] = FirstInstruction(address);
  uintptr_t target = 0;
  if (jump.opcode == 0xFF && jump.reg == 4 &&
      jump.base == Instruction::kNoRegister) {
    CopyMemory(&target, end + jump.displacement, sizeof target);
  }
  return target;
}

// It pushes the entry's number.
bool IsLazyBinding(uintptr_t target) noexcept {
  constexpr uint16_t kPushImmediate = 0x68;
  return FirstInstruction(target).first.opcode == kPushImmediate;
}

}  // namespace jfrw::native
