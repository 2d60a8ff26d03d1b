#ifndef JFRW_SAMPLERS_NATIVE_REGISTERS_X86_64_H_
#define JFRW_SAMPLERS_NATIVE_REGISTERS_X86_64_H_

#include <ucontext.h>

#include <cstddef>
#include <cstdint>

namespace jfrw::native {

// A walk follows kFp, kSp, kPc and one more, kExtra. The loader's trampolines
// keep their frame in rbx.
enum Register : uint8_t {
  kRbx = 3,
  kRbp = 6,
  kRsp = 7,
  kRip = 16,
  kExtra = kRbx,
  kFp = kRbp,
  kSp = kRsp,
  kPc = kRip,
};

// Whether a call leaves its return address in kExtra, and not on the stack.
inline constexpr bool kHasLinkRegister = false;
inline constexpr uintptr_t kInstructionAlignment = 1;

// Holds the distance from the top of a frame to a saved register.
using SlotOffset = int16_t;

// Where the context is above the stack pointer when a signal handler returns,
// and how much of its `uc_mcontext` holds the registers.
inline constexpr size_t kSignalContextOffset = 0;
inline constexpr size_t kSavedRegistersBytes = sizeof(gregset_t);

// `number` is at most kPc. `Context` is ucontext_t, const or not.
template <typename Context>
auto& RegisterIn(Context& context, uint8_t number) noexcept {
  static constexpr uint8_t kIndex[] = {
      REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
      REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
      REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  return context.uc_mcontext.gregs[kIndex[number]];
}

// The registers of the calling function, as if it had made a call.
[[gnu::always_inline]] inline void CaptureRegisters(uintptr_t& pc,
                                                    uintptr_t& sp,
                                                    uintptr_t& fp,
                                                    uintptr_t& extra) noexcept {
  asm volatile("mov %%rbp, %2; mov %%rbx, %3; mov %%rsp, %1; lea 0(%%rip), %0"
               : "=a"(pc), "=c"(sp), "=d"(fp), "=S"(extra));
}

// A saved return address as an address.
inline uintptr_t WithoutSignature(uintptr_t address) noexcept {
  return address;
}

inline bool MayBeCode(uintptr_t address) noexcept {
  return address >= 64 << 10 && address >> 47 == 0;
}

// A second key of 48 bits for a Cursor::Instruction(), and whether a value is
// sure not to be one.
inline uint64_t SecondKeyOf(uintptr_t instruction) noexcept {
  return instruction | uint64_t{1} << 47;
}
inline bool IsFirstKey(uintptr_t instruction) noexcept {
  return instruction >> 47 == 0;
}

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_REGISTERS_X86_64_H_
