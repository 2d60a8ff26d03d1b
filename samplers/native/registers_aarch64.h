#ifndef JFRW_SAMPLERS_NATIVE_REGISTERS_AARCH64_H_
#define JFRW_SAMPLERS_NATIVE_REGISTERS_AARCH64_H_

#include <ucontext.h>

#include <csignal>
#include <cstddef>
#include <cstdint>

namespace jfrw::native {

// x0 to x30 are 0 to 30. A walk follows kFp, kSp, kPc and one more, kExtra.
enum Register : uint8_t {
  kFp = 29,
  kLr = 30,
  kSp = 31,
  kPc = 32,
  kExtra = kLr
};

// Whether a call leaves its return address in kExtra, and not on the stack.
inline constexpr bool kHasLinkRegister = true;
inline constexpr uintptr_t kInstructionAlignment = 4;

// Holds the distance from the top of a frame to a saved register. GCC saves
// registers below the locals.
using SlotOffset = int32_t;

// Where the context is above the stack pointer when a signal handler returns,
// and how much of its `uc_mcontext` holds the registers.
inline constexpr size_t kSignalContextOffset = sizeof(siginfo_t);
inline constexpr size_t kSavedRegistersBytes = offsetof(mcontext_t, pstate);

// `number` is at most kPc. `Context` is ucontext_t, const or not.
template <typename Context>
auto& RegisterIn(Context& context, uint8_t number) noexcept {
  auto& saved = context.uc_mcontext;
  return number < kSp    ? saved.regs[number]
         : number == kSp ? saved.sp
                         : saved.pc;
}

// The registers of the calling function, as if it had made a call. Clobbering
// x30 makes that function save its return address first.
[[gnu::always_inline]] inline void CaptureRegisters(uintptr_t& pc,
                                                    uintptr_t& sp,
                                                    uintptr_t& fp,
                                                    uintptr_t& extra) noexcept {
  asm volatile("mov %2, x29; mov %1, sp; adr %0, ."
               : "=r"(pc), "=r"(sp), "=r"(fp)
               :
               : "x30");
  extra = 0;
}

// A saved return address without its pointer authentication code. `xpaclri`
// leaves an unsigned address as it is, and is a no-op on older processors.
inline uintptr_t WithoutSignature(uintptr_t address) noexcept {
  asm("mov x30, %0; hint #7; mov %0, x30" : "+r"(address) : : "x30");
  return address;
}

inline bool MayBeCode(uintptr_t address) noexcept {
  return address >= 32 << 10 && address >> 52 == 0 && address % 4 == 0;
}

// A second key for a Cursor::Instruction(), and whether a value is sure not to
// be one. Addresses fill a key's 48 bits, but an instruction is named only by
// its first or last byte.
inline uint64_t SecondKeyOf(uintptr_t instruction) noexcept {
  return instruction ^ 2;
}
inline bool IsFirstKey(uintptr_t instruction) noexcept {
  return (instruction + 1) % 4 < 2;
}

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_REGISTERS_AARCH64_H_
