#ifndef JFRW_SAMPLERS_NATIVE_CODE_READER_X86_64_H_
#define JFRW_SAMPLERS_NATIVE_CODE_READER_X86_64_H_

#include <cstddef>
#include <cstdint>

#include "samplers/native/code_bytes.h"
#include "samplers/native/instruction_x86_64.h"
#include "samplers/native/registers.h"

namespace jfrw::native {

// Code that cannot be read is `int3`.
class CodeReader : public CodeBytes<0xCC> {
 public:
  using CodeBytes::CodeBytes;

  Instruction Decode(uintptr_t pc) {
    uint8_t bytes[32];  // The longest that Decode() reads.
    Copy(pc, bytes);
    return Instruction::Decode(bytes);
  }

  // Whether `address` could be a return address.
  bool FollowsCall(uintptr_t address) {
    constexpr size_t kLongest = 8;
    if (!MayBeCode(address)) return false;
    uint8_t bytes[kLongest + 8] = {};
    Copy(address - kLongest, {bytes, kLongest});
    if (bytes[kLongest - 5] == 0xE8) return true;
    for (size_t size = 2; size < kLongest; ++size) {
      const uint8_t* const call = bytes + kLongest - size;
      if (call[0] == 0xFF && (call[1] >> 3 & 7) == 2 &&
          Instruction::Decode(call).size == size) {
        return true;
      }
    }
    return false;
  }
};

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_CODE_READER_X86_64_H_
