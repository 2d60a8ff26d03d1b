#include <pthread.h>

#include <cstdlib>

#include "samplers/native/musl_frames.h"

namespace jfrw::native {
namespace {

// 0, which is no instruction, outside `code`.
uint32_t WordAt(Extent code, uintptr_t address) {
  return address % 4 == 0 && code.Holds(address, 4)
             ? *reinterpret_cast<const uint32_t*>(address)
             : 0;
}

// Whether a blr returns to `address`, and a bl there passes its result on to
// `target`.
bool PassesResultTo(Extent code, uintptr_t address, uintptr_t target) {
  constexpr uint32_t kExtendResult = 0x93407C00;  // sxtw x0, w0
  if ((WordAt(code, address - 4) & 0xFFFFFC1F) != 0xD63F0000) return false;
  if (WordAt(code, address) == kExtendResult) address += 4;
  return WordAt(code, address) ==
         (0x94000000 | ((target - address) >> 2 & 0x03FFFFFF));
}

// A thread's first function passes the result of the program's to exit() or
// pthread_exit().
bool IsInFirstFunction(Extent code, uintptr_t pc) {
  // Destructors run inside those two, so `pc` may be after that call.
  for (const uintptr_t at : {pc, pc - 4, pc - 8}) {
    if (PassesResultTo(code, at, reinterpret_cast<uintptr_t>(&pthread_exit)))
      return true;
  }
  // The call that runs the constructors is just before that of main().
  constexpr uintptr_t kMostBytes = 20;
  for (uintptr_t at = pc - 4; at <= pc + kMostBytes; at += 4) {
    if (PassesResultTo(code, at, reinterpret_cast<uintptr_t>(&std::exit)))
      return true;
  }
  return false;
}

}  // namespace

// The unwinder knows the signal trampoline, and exit() has a frame record.
UnwindRule RuleWithoutReturn(Extent code, const Cursor& cursor) noexcept {
  return {.kind = IsInFirstFunction(code, cursor.pc) ? UnwindRule::kRoot
                                                     : UnwindRule::kNone};
}

}  // namespace jfrw::native
