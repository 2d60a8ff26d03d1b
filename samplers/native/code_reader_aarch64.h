#ifndef JFRW_SAMPLERS_NATIVE_CODE_READER_AARCH64_H_
#define JFRW_SAMPLERS_NATIVE_CODE_READER_AARCH64_H_

#include <bit>
#include <cstdint>

#include "samplers/native/code_bytes.h"
#include "samplers/native/instruction_aarch64.h"
#include "samplers/native/registers.h"

namespace jfrw::native {

// Code that cannot be read is `udf`.
class CodeReader : public CodeBytes<0> {
 public:
  using CodeBytes::CodeBytes;

  Instruction Decode(uintptr_t pc) {
    uint8_t bytes[4];
    Copy(pc, bytes);
    return std::bit_cast<Instruction>(bytes);
  }

  // Whether `address` could be a return address.
  bool FollowsCall(uintptr_t address) {
    return MayBeCode(address) && Decode(address - 4).IsCall();
  }

  // Whether a signal handler could return to `address`.
  bool IsSignalReturn(uintptr_t address) {
    return MayBeCode(address) &&
           Decode(address).word == Instruction::kLoadSigreturnNumber &&
           Decode(address + 4).word == Instruction::kSupervisorCall;
  }

  // Where the call that returns to `address` goes, if it is direct. Else 0.
  uintptr_t TargetOfCall(uintptr_t address) {
    const Instruction call =
        MayBeCode(address) ? Decode(address - 4) : Instruction();
    return call.IsDirectCall() ? call.Target(address - 4) : 0;
  }

  // The address of the pointer that the PLT entry at `address` jumps through,
  // or 0 if it is no such entry.
  uintptr_t SlotOfStub(uintptr_t address) {
    if (Decode(address).IsHint()) address += 4;
    const Instruction page = Decode(address);
    const Instruction load = Decode(address + 4);
    if (!page.IsAdrp() || page.rd() != 16 || !load.IsLoad() ||
        load.rn() != 16 || load.rd() != 17) {
      return 0;
    }
    return page.Target(address) + load.LoadOffset();
  }
};

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_CODE_READER_AARCH64_H_
